"""Carrying one list of rules over a relocation.

Inside a folder, a pattern comes down to what is left of it: `skills/*/scripts/` is `scripts/` in
`skills/loki-logs`, and nothing in `skills/log-query/loki`. If the same is left of every rule in
the new folder as in the old, and in the same order, then every file has the same verdict, whether
it exists yet or not. So what is missing is added beside its rule, and what is extra is a fault.
"""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import groupby
from typing import cast

from skillmerge.merge.blockers import BlockerCode
from skillmerge.merge.skills.guards.kinds import Kind
from skillmerge.merge.skills.guards.relocation import Relocation
from skillmerge.paths import ancestors, is_within
from skillmerge.registry.codeowners import Owners
from skillmerge.registry.discover import is_skill_file
from skillmerge.registry.merged import GUIDE
from skillmerge.registry.patterns import EVERYTHING, SPACE, Pattern, Rule, escape, floats
from skillmerge.registry.tree import Tree

_ANY_FILE = "\0"  # stands for one that someone adds later


@dataclass(eq=False)
class Item:
    """A rule of the list, as it is and as it will be."""

    rule: Rule  # itself or, for one that is added, the rule that it is written beside
    effect: Hashable
    old: Pattern | None  # None if it is added
    new: Pattern | None  # None if it is removed
    base: str  # afterwards
    text: str = ""  # if it is added


class Harm(Enum):
    """What is wrong with a rule, and the remedy."""

    LAPSES = "would no longer cover", "Add a rule for the new path yourself."
    SPREADS = "would newly cover", "Narrow the rule, or choose another name."
    DIVIDES = "covers only some of what goes into", "Have it cover all the members or none."


@dataclass(frozen=True)
class Fault:
    rule: Rule
    harm: Harm
    path: str


@dataclass
class Carrier:
    """For rules that each hold by themselves: attributes, CI filters and permissions."""

    kind: Kind
    tree: Tree
    relocation: Relocation
    items: list[Item] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def carry(self, rules: Iterable[Rule], is_whole: bool) -> None:
        """`rules` are those near the relocation, which may be the whole list."""
        self.items = [item for rule in rules for item in self._items(rule)]
        folders = [(old, new) for old, new in self.relocation.folders.items() if new]
        roots = {root for root in self.relocation.roots if not self._is_a_case(root)}
        for old, new in folders:
            if new in roots:  # a merged skill that is merged again
                self._carry_folder(old, new, shared=True)
        for root in roots:
            self._carry_root(root, self.relocation.roots[root])
        for old, new in folders:
            if new not in roots:
                self._carry_folder(old, new, shared=False)
        for old, new in self.relocation.renamed.items():
            self._carry_file(new, [old])
        for new, sources in self.relocation.created.items() if self.kind.names_files else ():
            self._carry_file(new, sources)
        for new, source in self.relocation.forwarders.items():
            self._carry_forwarder(new, source)
        if self.relocation.is_split and self.kind.may_widen(True):
            self._hand_down()
            self._drop_idle_twins()
        if is_whole and self.kind.is_data and not any(item.new for item in self.items):
            self.items = []  # an empty list may not be valid, or may mean "always"

    def changed_items(self) -> list[Item]:
        """In order, all the items at each rule that goes or gains a neighbour."""
        moves = self.relocation.moves
        rules = {item.rule for item in self.items if item.text or not item.new}
        return [i for i in self.items if i.rule in rules and moves.get(i.rule.file, True)]

    def _is_a_case(self, root: str) -> bool:
        """Whether a member that stays in place has the merged skill in its own folder."""
        targets = [new for new in self.relocation.folders.values() if new]
        return root in targets and not any(new.startswith(f"{root}/") for new in targets)

    def _items(self, rule: Rule) -> Iterator[Item]:
        relocation, file = self.relocation, rule.file
        home = relocation.moves.get(file, relocation.carried.get(file, file))
        base = rule.base if home in (file, None) else posixpath.dirname(home or "")
        stays = home is not None and not self._is_spent(rule, base)
        yield Item(rule, rule.effect, rule.pattern, _rebased(rule, base) if stays else None, base)
        for copy, sources in relocation.created.items():
            if file in sources:
                base = posixpath.dirname(copy)
                yield Item(replace(rule, file=copy), rule.effect, None, _rebased(rule, base), base)

    def _is_spent(self, rule: Rule, base: str) -> bool:
        """Whether it spells out a path that is vacated, and can go."""
        relocation, path = self.relocation, rule.spelled
        destination = relocation.moves.get(path, relocation.follow(path))
        if destination == base + path[len(rule.base) :] or not self._can_edit(rule):
            return False
        if not self.kind.protects(rule.effect):
            return True
        if path in relocation.moves and is_skill_file(path):
            return True
        # Only what was committed can be in another clone, with files of its own beside it.
        folder = next((up for up in ancestors(path) if up in relocation.folders), path)
        is_shared = any(file in self.tree.index.modes for file in self.tree.under(folder))
        return relocation.is_split and not is_shared and destination is not None

    def _can_edit(self, rule: Rule) -> bool:
        tree, file = self.tree, rule.file
        if not rule.separator or file not in tree.files or tree.is_private(file):
            return False
        return not (tree.root / file).is_symlink()

    def _carry_folder(self, old: str, new: str, shared: bool) -> None:
        """In a `shared` folder other members' rules hold too. Its cases are carried one by one."""
        wanted, held = self._left(old, new)
        for run in _runs(item for item in self.items if wanted[item] or held[item]):
            self._supply(run, wanted, held, old, new)
            if not (shared or self.kind.may_widen(run[0].effect)):
                for item in _exceeding(run, wanted, held):
                    if not self._may_spread(item, new):
                        self.faults.append(Fault(item.rule, Harm.SPREADS, new))

    def _may_spread(self, item: Item, path: str) -> bool:
        """In a split, a rule for any skill is a member's due, and one for a case is left behind."""
        spelled = item.rule.spelled
        is_general = not is_within(spelled, path)
        is_left = self.relocation.follow(spelled) not in (spelled, None)
        return self.relocation.is_split and (is_general or is_left)

    def _left(self, old: str, new: str) -> "tuple[_Left, _Left]":
        """What is left of each item in the old folder, and in the new."""
        renamed = self.relocation.renamed
        named = {*renamed, *renamed.values()}

        def left(pattern: Pattern | None, folder: str) -> list[Pattern]:
            # Rules for one renamed file are carried with it, and no case holds a SKILL.md.
            return [
                rest
                for rest in sorted(pattern.below(folder) if pattern else (), key=str)
                if "/".join((folder, *rest.segments)) not in named
                and rest.segments[-1] != "SKILL.md"
            ]

        held = {item: left(item.new, new) for item in self.items}
        wanted = {item: left(item.old, old) for item in self.items}
        for item in self.items:
            if item.old and item.old.fixed != item.rule.spelled:  # GitLab's, with no first slash
                wanted[item] = [rest for rest in wanted[item] if item.new or rest != item.old]
        return wanted, held

    def _supply(
        self,
        run: Sequence[Item],
        wanted: "_Left",
        held: "_Left",
        old: str,
        new: str,
        floor: Item | None = None,
    ) -> None:
        """Add what a run of rules with one effect lacks in `new`, no earlier than `floor`."""
        have = [rest for item in run for rest in held[item]]
        had = [rest for item in run if item.old for rest in held[item]]
        for item in run:
            # A member's own rule keeps its line, so that a split can put it back there.
            is_own = not item.new and is_within(item.rule.spelled, old)
            for rest in wanted[item]:
                if not any(other.covers(rest) for other in (had if is_own else have)):
                    have.append(rest)
                    host = max(item, floor or item, key=self.items.index)
                    self._add_rest(host, item, old, new, rest)

    def _add_rest(self, host: Item, item: Item, old: str, new: str, rest: Pattern) -> None:
        rule = item.rule
        pattern = replace(rest, segments=(*escape(new).split("/"), *rest.segments))
        tail = "/" + "/".join(rest.segments) + "/" * rest.folders_only
        tail = self.kind.whole if rest == EVERYTHING else tail
        if self.kind.whole == "/*":
            tail = tail.replace("*/**", "*")
        written = self._spelling(host, new, tail)
        was = self._spelling(item, old, "").lstrip("/")
        if was and is_within(rule.spelled, old) and was in rule.written and written:
            written = rule.written.replace(was, self._spelling(host, new, "").lstrip("/"), 1)
        self._add(host, item, written, pattern, new)

    def _carry_root(self, root: str, sources: Sequence[str]) -> None:
        """The merged folder, whose only files beside the cases are carried one by one."""

    def _carry_forwarder(self, new: str, source: str) -> None:
        """It holds nothing of the member's, so these rules need not follow."""

    def _carry_file(self, new: str, sources: Sequence[str]) -> None:
        def covers(item: Item, paths: Sequence[str]) -> bool:
            return any(item.old.matches(path) for path in paths) if item.old else False

        touching = (i for i in self.items if covers(i, sources) or _matches(i.new, new))
        for run in _runs(touching):
            effect = run[0].effect
            hits = [any(covers(item, [source]) for item in run) for source in sources]
            holder = next((item for item in run if _matches(item.new, new)), None)
            if any(hits) and not all(hits) and self.kind.withholds(effect):
                self.faults.append(Fault(run[0].rule, Harm.DIVIDES, new))
            elif not holder and (any if self.kind.may_widen(effect) else all)(hits):
                host = next(item for item in reversed(run) if covers(item, sources))
                twins = self._for_guides(host.rule) if self.kind.may_widen(effect) else {}
                if written := next((w for w, twin in twins.items() if twin.matches(new)), ""):
                    self._add(host, host, written, twins[written], new)
                else:
                    self._add_file(host, new)
            elif holder and not self.kind.may_widen(effect):
                was_covered = (all if self.kind.may_narrow(effect) else any)(hits)
                if not (was_covered or self._may_spread(holder, new)):
                    self.faults.append(Fault(holder.rule, Harm.SPREADS, new))

    def _for_guides(self, rule: Rule) -> dict[str, Pattern]:
        """The twins of a rule for any SKILL.md: for guides in place, and for those in a case."""
        *folders, name = rule.pattern.segments
        if name != "SKILL.md" or rule.pattern.fixed.endswith(name):
            return {}
        start = rule.written.removesuffix(name)
        return {
            start + "/".join(end): replace(rule.pattern, segments=(*folders, *end))
            for end in ((GUIDE,), ("*", GUIDE))
        }

    def _drop_idle_twins(self) -> None:
        """A split of the last merged skill leaves them nothing to match."""
        twins = {written for item in self.items for written in self._for_guides(item.rule)}
        for item in self.items:
            if item.old and item.rule.written in twins and self._can_edit(item.rule):
                files = (p for p in self.tree.under(item.old.fixed) if p.endswith(GUIDE))
                guides = set(filter(item.old.matches, files))
                if guides and guides <= self.relocation.renamed.keys():
                    item.new = None

    def _hand_down(self) -> None:
        """In a split, what guards the merged SKILL.md and none of its guides goes to them all."""
        relocation = self.relocation
        gone = [old for old, new in relocation.moves.items() if not new and is_skill_file(old)]
        guarding = [item for item in self.items if self.kind.may_widen(item.effect)]
        if any(_matches(item.old, old) for item in guarding for old in relocation.renamed):
            return
        for item in guarding:
            if any(_matches(item.old, old) for old in gone):
                for new in filter(is_skill_file, relocation.renamed.values()):
                    if not _matches(item.new, new):
                        self._add_file(item, new)

    def _add_file(self, host: Item, path: str, like: Item | None = None, tail: str = "") -> None:
        pattern = Pattern(tuple(escape(path).split("/")), folders_only=bool(tail))
        self._add(host, like or host, self._spelling(host, path, tail), pattern, path)

    def _spelling(self, host: Item, path: str, tail: str) -> str:
        """A pattern for `path` in the style of `host`; "" if it is out of that file's reach."""
        if not is_within(path, host.base):
            return ""
        own = path[len(host.base) :].lstrip("/")
        if self.kind.is_data:
            return ("/" * host.rule.written.startswith("/") + own + tail).replace("//", "/")
        own = escape(own)
        if self.kind.code == BlockerCode.ATTRIBUTES:
            own = own.replace("\\ ", " " if '"' in host.rule.before else SPACE)
        anchored = host.rule.written.startswith("/") or self.kind.code == BlockerCode.OWNERS
        written = (own + tail).lstrip("/")
        return "/" * (anchored or floats(host.rule.written) or floats(written)) + written

    def _add(self, host: Item, like: Item, written: str, pattern: Pattern, path: str) -> None:
        """A rule with the effect of `like`, after `host` and what was added there before."""
        if not (written and self._can_edit(host.rule)):
            if not self.kind.may_narrow(like.effect):
                self.faults.append(Fault(like.rule, Harm.LAPSES, path))
            return
        text = like.rule.before + written + like.rule.after
        last = max(n for n, item in enumerate(self.items) if item.rule is host.rule)
        self.items.insert(last + 1, Item(host.rule, like.effect, None, pattern, host.base, text))


class IgnoreCarrier(Carrier):
    """For ignore files, in which nothing can be brought back from an ignored folder."""

    def _carry_folder(self, old: str, new: str, shared: bool) -> None:
        self._carry_file(new, [old], is_folder=True)
        super()._carry_folder(old, new, shared)

    def _carry_root(self, root: str, sources: Sequence[str]) -> None:
        self._carry_file(root, sources, is_folder=True)

    def _carry_forwarder(self, new: str, source: str) -> None:
        if self.kind.code == BlockerCode.IGNORED_FILE and (
            hiding := self._hiding(_new, new, False)
        ):
            self.faults.append(Fault(hiding.rule, Harm.SPREADS, new))

    def _carry_file(self, new: str, sources: Sequence[str], is_folder: bool = False) -> None:
        hid = [item for path in sources if (item := self._hiding(_old, path, is_folder))]
        hiding, tail = self._hiding(_new, new, is_folder), "/" * is_folder
        if len(hid) == len(sources):
            if not hiding:
                later = self._deciding(_new, new, is_folder) or hid[0]
                self._add_file(max(hid[0], later, key=self.items.index), new, hid[0], tail)
        elif hid and self.kind.withholds(True):
            self.faults.append(Fault(hid[0].rule, Harm.DIVIDES, new))
        elif hiding:
            # As in `/skills/*`, `!/skills/loki-logs/`: the exception follows.
            dissolved = [old for old, home in self.relocation.folders.items() if not home]
            for path in (*sources, *(dissolved if is_folder else ())):
                excepting = self._deciding(_old, path, is_folder)
                if excepting and not excepting.effect:
                    self._add_file(
                        max(excepting, hiding, key=self.items.index), new, excepting, tail
                    )
                    break
            if hiding := self._hiding(_new, new, is_folder):
                self.faults.append(Fault(hiding.rule, Harm.SPREADS, new))

    def _deciding(self, side: "_Side", path: str, is_folder: bool) -> Item | None:
        return next((i for i in reversed(self.items) if _matches(side(i), path, is_folder)), None)

    def _hiding(self, side: "_Side", path: str, is_folder: bool) -> Item | None:
        places = [(place, is_folder or place != path) for place in ancestors(path) if place]
        deciding = (self._deciding(side, *place) for place in reversed(places))
        return next((item for item in deciding if item and item.effect), None)


class OwnersCarrier(Carrier):
    """For CODEOWNERS, where the last rule decides alone, so that a later one can undo any."""

    def _carry_folder(self, old: str, new: str, shared: bool) -> None:
        wanted, held = self._left(old, new)
        if shared:
            wanted = {item: [r for r in left if r != EVERYTHING] for item, left in wanted.items()}
        whole = [item for item in self.items if EVERYTHING in wanted[item]]
        first = self.items.index(whole[-1]) if whole else 0
        wanted |= {item: [] for item in self.items[:first]}
        runs = _runs(item for item in self.items if wanted[item] or held[item])
        extra = [item for run in runs for item in _exceeding(run, wanted, held)]
        floor = extra[-1] if extra and not shared and self.items.index(extra[-1]) >= first else None
        if floor:  # start afresh after it
            held |= {item: [] for item in self.items[: self.items.index(floor) + 1]}
            if not whole:
                self._own(floor, new, "/", ())
        elif whole and not whole[-1].effect and not any(held[i] for i in self.items[:first]):
            wanted[whole[-1]] = []  # there is no owner to take away
        for run in runs:
            self._supply(run, wanted, held, old, new, floor)
        for item in list(self.items):  # `/skills/x` is idle on GitLab, but another host may read it
            if item.old and not item.new and item.old.fixed == old and not item.old.below(old):
                self._add_file(item, new)

    def _carry_root(self, root: str, sources: Sequence[str]) -> None:
        files = [f"{source}/{_ANY_FILE}" for source in sources]
        deciding = [self._deciding(_old, file) for file in files]
        if self.kind.can_disown or all(deciding):
            self._carry_file(f"{root}/{_ANY_FILE}", files)

    def _carry_forwarder(self, new: str, source: str) -> None:
        own = self._deciding(_new, new)  # a rule for the place where it goes is not overruled
        if not own or _matches(own.old, source):
            self._carry_file(new, [source])

    def _carry_file(self, new: str, sources: Sequence[str]) -> None:
        owning = [item for path in sources if (item := self._deciding(_old, path))]
        owners = tuple(dict.fromkeys(o for item in owning for o in cast(Owners, item.effect)))
        current = self._deciding(_new, new)
        if set(owners) == set(cast(Owners, current.effect) if current else ()):
            return
        path, tail = new.removesuffix(f"/{_ANY_FILE}"), "/" * new.endswith(_ANY_FILE)
        places = [*owning, *filter(None, [current])]
        if current and current.new and current.new.fixed == path and self._can_edit(current.rule):
            current.new = None  # two rules for one path would only confuse
            self._own(current, path, tail, owners)
        elif tail and (later := [i for i in owning if self._follows(i, current)]):
            # Before the members' own rules, or it would override them.
            self._own(host := min(later, key=self.items.index), path, tail, owners)
            if (added := [item for item in self.items if item.rule is host.rule][-1]) is not host:
                self.items.remove(added)
                self.items.insert(self.items.index(host), added)
        else:
            alike = (item for item in owning if item.effect == owners)
            self._own(max(places, key=self.items.index), path, tail, owners, next(alike, None))

    def _follows(self, item: Item, other: Item | None) -> bool:
        return not other or self.items.index(item) > self.items.index(other)

    def _deciding(self, side: "_Side", path: str) -> Item | None:
        return next((item for item in reversed(self.items) if _matches(side(item), path)), None)

    def _own(
        self, host: Item, path: str, tail: str, owners: Owners, like: Item | None = None
    ) -> None:
        like = like or replace(host, rule=replace(host.rule, after=""), effect=owners)
        pattern = Pattern(tuple(escape(path).split("/")), bool(tail), recursive=bool(tail))
        self._add(host, like, self._spelling(host, path, tail), pattern, path)

    def _add(self, host: Item, like: Item, written: str, pattern: Pattern, path: str) -> None:
        owners = cast(Owners, like.effect)
        if not owners and not self.kind.can_disown:
            self.faults.append(Fault(host.rule, Harm.SPREADS, path))
            return
        if like.rule is not host.rule:  # elsewhere, other default owners may hold
            like = replace(like, rule=replace(like.rule, after="".join(f" {o}" for o in owners)))
        super()._add(host, like, written, pattern, path)


CARRIERS = {"plain": Carrier, "ignore": IgnoreCarrier, "owners": OwnersCarrier}

_Left = dict[Item, list[Pattern]]
_Side = Callable[[Item], Pattern | None]


def _old(item: Item) -> Pattern | None:
    return item.old


def _new(item: Item) -> Pattern | None:
    return item.new


def _matches(pattern: Pattern | None, path: str, is_folder: bool = False) -> bool:
    return pattern is not None and pattern.matches(path, is_folder)


def _rebased(rule: Rule, base: str) -> Pattern:
    if base == rule.base:
        return rule.pattern
    own = rule.pattern.segments[len(re.findall("[^/]+", rule.base)) :]
    return replace(rule.pattern, segments=(*filter(None, escape(base).split("/")), *own))


def _runs(items: Iterable[Item]) -> list[list[Item]]:
    """Neighbours with one effect, among which the order does not matter."""
    return [list(run) for _, run in groupby(items, key=lambda item: item.effect)]


def _exceeding(run: Sequence[Item], wanted: _Left, held: _Left) -> Iterator[Item]:
    want = [rest for item in run for rest in wanted[item]]
    for item in run:
        if not all(any(other.covers(rest) for other in want) for rest in held[item]):
            yield item
