"""Skills on which the clients disagree."""

from helpers import skill_text

ODD_SKILLS = {
    "odd-plain/SKILL.md": skill_text("odd-plain"),
    "odd-plain/odd-inner/SKILL.md": skill_text("odd-inner"),
    "group/odd-grouped/SKILL.md": skill_text("odd-grouped"),
    "odd-manual/SKILL.md": skill_text("odd-manual", extra="disable-model-invocation: true\n"),
    "odd-explicit/SKILL.md": skill_text("odd-explicit"),
    "odd-explicit/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    "odd-scoped/SKILL.md": skill_text("odd-scoped", extra="paths: src/**\n"),
    "odd-long/SKILL.md": "---\nname: odd-long\ndescription: " + "\N{ROCKET}" * 600 + "\n---\n",
    "odd-colon/SKILL.md": "---\nname: odd-colon\ndescription: Use when: asked\n---\n",
    "odd-bom/SKILL.md": "\ufeff" + skill_text("odd-bom"),
    "odd-lower/skill.md": skill_text("odd-lower"),
}
