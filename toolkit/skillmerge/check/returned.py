"""Skills and tools that were merged away, and are back."""

from collections import defaultdict
from collections.abc import Iterator, Set

from skillmerge.check.base import Base
from skillmerge.check.findings import Finding, Place
from skillmerge.check.members import Retired, retired_in
from skillmerge.check.rules import Rule
from skillmerge.model import Entry, Skill
from skillmerge.registry import Registry


def returned(
    registry: Registry, accepted: Set[frozenset[str]], base: Base | None
) -> Iterator[Finding]:
    """Names repeat in real registries, so a namesake elsewhere fails only if it is known new."""
    at_id = {
        id: entry
        for entry in registry.entries
        for id in (entry.id, *(entry.mirrors if isinstance(entry, Skill) else ()))
    }
    found: dict[tuple[str, str], list[Retired]] = defaultdict(list)
    for old in retired_in(registry):
        for entry in (at_id.get(old.id), *registry.by_name.get(old.name, ())):
            if entry and entry is not old.holder and not _reuses_the_name(entry, old):
                found[entry.id, old.holder.id].append(old)
    for ids, (old, *_) in found.items():
        entry, holder = registry.by_id[ids[0]], old.holder
        in_place = at_id.get(old.id) is entry
        if not in_place and (registry.kind == "tool" or frozenset(ids) in accepted):
            continue
        sure = in_place or (base and base.is_new(entry))
        was = f"was merged into {holder.name}"
        if sure:
            message = f"{old.name} {was}, and is back."
            remedy = f"Move what it adds to {holder.name} and delete it, or rename it."
        else:
            message = f"{entry.id} has the name of a skill that {was}."
            remedy = "If it is a copy, delete it; if not, dismiss the pair."
        yield Finding(
            rule=Rule.RETIRED_RETURNED,
            place=Place.of(entry),
            message=message,
            remedy=remedy,
            subjects=ids,
            related=(Place.of(holder),),
            doubtful=not sure,
        )


def _reuses_the_name(entry: Entry, old: Retired) -> bool:
    """Whether it is a later merge of other members, which was given a name that had come free."""
    return bool(entry.former_names) and not {*entry.former_names} & {*old.holder.former_names}
