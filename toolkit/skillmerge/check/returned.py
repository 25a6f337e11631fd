from skillmerge.check.health import returned

__all__ = ["returned"]
