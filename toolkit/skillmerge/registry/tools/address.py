from skillmerge.registry.tools.live import LiveRegistry, server_label

__all__ = ["LiveRegistry", "server_label"]
