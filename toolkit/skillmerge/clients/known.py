"""The five clients, as they behaved in the versions named. `make test-clients` checks this."""

from dataclasses import dataclass, replace

from skillmerge.errors import SkillmergeError
from skillmerge.text import did_you_mean


@dataclass(frozen=True, kw_only=True)
class Room:
    """How much of a listing a client keeps, in characters. None is no limit.

    Skills are taken in the order of their names: described while `described` lasts, then named
    while `named` lasts, then left out.
    """

    described: int | None = None
    named: int | None = None
    names_first: bool = False  # every name is listed, and paid for out of `described`
    skips: bool = False  # a skill that does not fit is passed over, and a shorter one still may
    bundled: int = 0  # what the client's own skills take first
    unit: int = 1  # each row is rounded up to a multiple of this
    window: int = 0  # the model's context, in tokens, if the room is a share of it


@dataclass(frozen=True, kw_only=True)
class Client:
    id: str
    name: str
    package: str  # on npm
    version: str

    # Where its files are, relative to a project.
    marks: tuple[str, ...]  # a repo that has one of these is laid out for it
    skills: tuple[str, ...]
    manifest: str = ""  # what makes a folder one of its plugins
    commands: str = ""  # the folder for commands that only a person sees
    command_file: str = ""  # in it, the file of the command {name}
    settings: tuple[str, ...]  # the files that hold its rules
    built_in: frozenset[str]  # the commands and skills that it comes with

    # What it loads.
    grouped: bool  # skills/group/skill
    nested: bool  # a skill inside another's folder
    hides_manual: bool  # honours disable-model-invocation
    rejects: frozenset[str] = frozenset()  # of `Skill.traits`, and long-description

    # How it lists.
    described_row: str = ""
    named_row: str = ""
    escapes: str = ""  # the characters that it writes as XML entities
    longest_description: int | None = None
    room: Room = Room()
    past_it: str = ""

    def with_window(self, window: int) -> "Client":
        """This client on a model with a context of `window` tokens; 0 is its default model."""
        room = self.room
        if not (window and room.window):
            return self
        if room.described:
            # It takes a token for four characters up to 200,000 tokens, and for three above.
            characters = window // 100 * (4 if window <= 200_000 else 3)
            return replace(self, room=replace(room, described=characters, window=window))
        return replace(self, room=replace(room, named=window // 50 * 4, window=window))


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_INDENTED_XML = (
    "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n"
    "    <location>{path}</location>\n  </skill>\n"
)

CLAUDE = Client(
    id="claude",
    name="Claude Code",
    package="@anthropic-ai/claude-code",
    version="2.1.358",
    marks=(".claude", ".claude-plugin"),
    skills=(".claude/skills",),
    manifest=".claude-plugin/plugin.json",
    commands=".claude/commands",
    command_file="{name}.md",
    settings=(".claude/settings.json", ".claude/settings.local.json"),
    built_in=_names(
        """add-dir agents autocompact batch branch btw bug claude-api clear code-review color
        compact config context copy cost dataviz debug deep-research diff doctor effort exit export
        fast feedback fewer-permission-prompts focus goal help hooks ide init insights keybindings
        keybindings-help login logout loop mcp memory model output-style permissions plan plugin
        plugin-authoring recap release-notes reload-plugins reload-skills rename resume review
        rewind run run-skill-generator sandbox schedule security-review simplify skills stats status
        statusline synced tasks team-onboarding terminal-setup theme update-config upgrade usage
        verify vim voice workflow-authoring"""
    ),
    grouped=False,
    nested=False,
    hides_manual=True,
    described_row="- {name}: {description}\n",
    named_row="- {name}\n",
    longest_description=1536,
    room=Room(described=30_000, names_first=True, skips=True, bundled=6_298, window=1_000_000),
    past_it="the least used skills lose their descriptions",
)
CODEX = Client(
    id="codex",
    name="Codex",
    package="@openai/codex",
    version="0.177.4",
    marks=(".codex", ".codex-plugin", ".agents/plugins"),
    skills=(".agents/skills", ".codex/skills"),
    manifest=".codex-plugin/plugin.json",
    # It has no commands. A skill stands in, in the one folder that no other client lists.
    commands=".codex/skills",
    command_file="{name}/SKILL.md",
    settings=(".codex/config.toml",),
    built_in=_names("imagegen openai-docs skill-creator skill-installer"),
    grouped=True,
    nested=True,
    hides_manual=False,
    rejects=_names("bom"),
    named_row="- {name}: (file: r1/{file})\n",
    longest_description=1024,
    room=Room(described=0, named=21_760, skips=True, bundled=200, unit=4, window=272_000),
    past_it="skills are left out",
)
COPILOT = Client(
    id="copilot",
    name="Copilot CLI",
    package="@github/copilot",
    version="1.0.102",
    marks=(
        ".github/skills",
        ".github/plugin",
        ".github/copilot",
        ".github/copilot-instructions.md",
    ),
    skills=(".github/skills", ".agents/skills", ".claude/skills"),
    manifest=".github/plugin/plugin.json",
    settings=(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    built_in=_names(
        """add-dir agent allow-all app ask autopilot changelog chronicle clear compact computer
        context copy customize-cloud-agent cwd delegate diagnose diff env exit experimental feedback
        fleet footer fork github-pr-media help ide init instructions limits login logout lsp mcp
        memory model move new permissions plan plugin pr refine remote rename research restart
        resume review rewind rubber-duck sandbox search security-review session settings share
        skills statusline subagents tasks terminal-setup theme update usage user version vim voice
        worktree"""
    ),
    grouped=True,
    nested=False,
    hides_manual=True,
    rejects=_names("long-description unquoted"),
    described_row="<skill>\n  <name>{name}</name>\n  <description>{description}</description>\n"
    "  <location>project</location>\n</skill>\n",
    named_row="{name}, ",
    escapes="&<>\"'",
    room=Room(described=15_000, named=4_954),
    past_it="skills are named only, then left out",
)
GEMINI = Client(
    id="gemini",
    name="Gemini CLI",
    package="@google/gemini-cli",
    version="0.72.0",
    marks=(".gemini", "gemini-extension.json"),
    skills=(".gemini/skills", ".agents/skills"),
    manifest="gemini-extension.json",
    commands=".gemini/commands",
    command_file="{name}.toml",
    settings=(".gemini/settings.json", "gemini-extension.json"),
    built_in=_names(
        """about agents antigravity-support auth bug chat clear commands compress copy directory
        docs editor extensions footer help hooks ide init mcp memory model permissions plan policies
        privacy quit restore resume rewind settings setup-github shortcuts skill-creator skills
        stats tasks terminal-setup theme tools upgrade vim voice"""
    ),
    grouped=False,
    nested=False,
    hides_manual=False,
    described_row=_INDENTED_XML,
)
OPENCODE = Client(
    id="opencode",
    name="opencode",
    package="opencode-ai",
    version="1.19.5",
    marks=(".opencode", "opencode.json", "opencode.jsonc"),
    skills=(".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"),
    commands=".opencode/commands",
    command_file="{name}.md",
    settings=(
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
    ),
    built_in=_names(
        """agents compact connect copy customize-opencode debug diff editor exit export fork help
        init mcps models move new redo rename review sessions share skills status themes thinking
        timeline undo update"""
    ),
    grouped=True,
    nested=True,
    hides_manual=False,
    described_row=_INDENTED_XML,
)

CLIENTS = {client.id: client for client in (CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE)}


def client_named(id: str) -> Client:
    if client := CLIENTS.get(id.casefold()):
        return client
    remedy = f"{did_you_mean(id, CLIENTS)} The clients are {', '.join(CLIENTS)}.".strip()
    raise SkillmergeError(f"No client is named '{id}'", remedy=remedy)
