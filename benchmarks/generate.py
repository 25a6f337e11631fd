"""Write a registry of made-up skills: python benchmarks/generate.py N FOLDER [--seed 0]

Every text is distinct. About one skill in seven belongs to a planted family, which is one job
for two to four systems. The families are listed in FOLDER/families.json.
"""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

VERBS = """audit build convert debug deploy export fetch generate import install migrate monitor
optimize plan publish query remove repair review run search test track validate"""
NOUNS = """account address agent alert archive asset auction backlog backup badge balance banner
batch benefit bid bill booking branch bucket budget bundle cache calendar campaign capacity card
carrier cart catalog certificate channel chart checkout claim cluster comment commit complaint
consent contact container contract cookie coupon course credit currency customer dashboard
database dataset deadline delivery deposit device diagram discount dispute document domain driver
email employee endpoint estimate event expense experiment feed firewall fleet folder font forecast
form fraud gateway glossary grant handbook holiday image incident index insurance interview
inventory invoice journal keyword label language lead lease ledger lesson library license listing
loan locale lock manifest map meeting member menu merchant message metric model network newsletter
node notebook offer order outage package parcel partner password patch patient payment payroll
pension permit photo pipeline playlist policy portal price printer product profile project proxy
purchase queue quota quote rating receipt recipe refund region release reminder renewal report
reservation return review risk roadmap role roster route salary schedule schema secret sensor
server session shift shipment signature snapshot socket sprint stock storage stream subscription
supplier survey table tax template tenant terminal theme ticket token topic trace training
transfer translation vehicle vendor version video visa volume voucher wallet warehouse warranty
webhook website widget worker"""
LINKS = "the a each every its for with from in of and then before after against"
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
FAMILY_SHARE = 0.055
SKILLS_PER_TEAM = 50

verbs, nouns, links = VERBS.split(), NOUNS.split(), LINKS.split()


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # Bodies draw on a long-tailed vocabulary, as real ones do.
        self.jargon = nouns + [self.coined() for _ in range(30_000)]
        self.weights = list(accumulate(1 / (rank + 20) for rank in range(len(self.jargon))))

    def coined(self) -> str:
        return "".join(self.random.choices(SYLLABLES, k=3))

    def phrase(self, words: list[str], length: int) -> str:
        chosen = self.random.choices(words, k=length)
        joints = self.random.choices(links, k=length)
        return " ".join(f"{joint} {word}" for joint, word in zip(joints, chosen, strict=True))

    def steps(self, topic: list[str], count: int) -> list[str]:
        words = topic * 4 + self.random.choices(self.jargon, cum_weights=self.weights, k=count * 6)
        return [
            f"{self.random.choice(verbs).title()} {self.phrase(words, 9)}." for _ in range(count)
        ]

    def job(self) -> Iterator[tuple[str, str, str]]:
        """One job's name, description and body, for one system after another."""
        verb, topic = self.random.choice(verbs), self.random.sample(nouns, 12)
        opening = f"{verb.title()} the {topic[0]} {topic[1]} {self.phrase(topic, 3)}"
        trigger, shared = self.phrase(topic, 7), self.steps(topic, 14)
        while True:
            system = self.coined()
            steps = shared + self.steps([*topic, system], 10)
            yield (
                f"{system}-{verb}-{topic[0]}-{topic[1]}",
                f"{opening} in {system.title()}. Use when asked to {verb} {trigger}, "
                f"or to {self.random.choice(verbs)} {self.phrase(topic, 4)}.",
                "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)),
            )


def generate(count: int, folder: Path, seed: int = 0) -> list[list[str]]:
    """Write the skills, and return the ids of each planted family."""
    writer = Writer(seed)
    families, names = [], set()
    while len(names) < count:
        size = writer.random.randint(2, 4) if writer.random.random() < FAMILY_SHARE else 1
        fresh = (skill for skill in writer.job() if skill[0] not in names)
        members = []
        for name, description, body in islice(fresh, min(size, count - len(names))):
            members.append(f"skills/{name}")
            owner = f"team-{writer.random.randrange(count // SKILLS_PER_TEAM + 3)}"
            names.add(name)
            (folder / members[-1]).mkdir(parents=True)
            (folder / members[-1] / "SKILL.md").write_text(
                f"---\nname: {name}\ndescription: {description}\nmetadata:\n  owner: {owner}\n---\n"
                f"\n# {name}\n\n{body}\n",
                encoding="utf-8",
            )
        if len(members) > 1:
            families.append(sorted(members))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "families.json").write_text(json.dumps(families, indent=1), encoding="utf-8")
    return families


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if (arguments.folder / "skills").exists():
        parser.error(f"{arguments.folder} already has a skills folder; name a new one")
    generate(arguments.count, arguments.folder, arguments.seed)
