from skillmerge.serve.calls import upstream_call

__all__ = ["upstream_call"]
