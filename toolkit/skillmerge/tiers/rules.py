from skillmerge.tiers.file import tier_findings

__all__ = ["tier_findings"]
