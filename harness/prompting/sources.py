"""Finding a template's files, compiling them in a sandbox, and catching silent mistakes."""

import traceback
from collections.abc import Mapping
from pathlib import Path

import jinja2
from jinja2 import meta, nodes
from jinja2.debug import rewrite_traceback_stack
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.runtime.errors import InputError, suggest
from harness.runtime.files import read_text
from harness.runtime.paths import bundled

OTHER_NAMES = {"zero-shot": "basic"}
_INCLUDABLE = (".jinja", ".jinja2", ".j2", ".md", ".txt")  # never a dataset, with its labels


def built_in() -> dict[str, str]:
    """Each built-in prompt's name, with the comment on its first line."""
    paths = sorted(bundled("prompts").glob("[!_]*.jinja"), key=lambda path: path.stem)
    return {path.stem: path.read_text("utf-8").splitlines()[0].strip("{#} ") for path in paths}


def is_built_in(prompt: str) -> bool:
    return prompt in built_in() or prompt in OTHER_NAMES


def is_users_part(name: str, text: str) -> bool:
    """Whether a template that was included under this name was a file beside the prompt."""
    shipped = _shipped(name.removesuffix(".jinja"))
    return name.endswith(_INCLUDABLE) and not (shipped.is_file() and read_text(shipped) == text)


def locate(prompt: str, folder: Path = Path()) -> Path:
    if is_built_in(prompt):
        return _shipped(prompt)
    if (folder / prompt).is_file():
        return folder / prompt
    raise InputError(
        f"{prompt!r} is neither a built-in prompt nor a file. {suggest(prompt, built_in())}"
    )


def internal_template(name: str) -> jinja2.Template:
    """A shipped template, such as `_judge`, for a question that the harness itself asks."""
    return jinja2.Environment(trim_blocks=True).from_string(_shipped(name).read_text("utf-8"))


def _shipped(name: str) -> Path:
    return bundled("prompts") / f"{OTHER_NAMES.get(name, name)}.jinja"


class Source:
    """A template file, with everything that it extends or includes."""

    def __init__(self, path: Path, texts: Mapping[str, str] | None = None) -> None:
        """If `texts` are given, they are used in place of the files."""
        self.path, self.texts = path, dict(texts or {})
        self._files: dict[str, str] = {}
        self.variables: set[str] = set()
        self._jinja = ImmutableSandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
        self._jinja.filters["paragraph"] = lambda text: text.strip() and text.strip() + "\n"
        try:
            self._inspect("", ())
            self.compiled = self._jinja.get_template("")
        except jinja2.TemplateSyntaxError as error:
            where = f"{error.filename}, line {error.lineno}"
            raise InputError(f"{where}: {str(error.message).rstrip('.')}.") from None

    def place_of_error(self) -> str:
        """The file and line behind the exception being handled."""
        stack = traceback.extract_tb(rewrite_traceback_stack().__traceback__)
        frames = [frame for frame in stack if frame.filename in self._files.values()]
        return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else str(self.path)

    def _load(self, name: str) -> tuple[str, str, None]:
        """The empty name is the prompt itself; any other is a file beside it, or a built-in."""
        label = name or f"./{self.path.name}"
        if label not in self.texts:
            self._files[label] = str(path := self._find(name) if name else self.path)
            self.texts[label] = read_text(path)
        return self.texts[label], self._files.setdefault(label, label), None

    def _find(self, name: str) -> Path:
        beside = self.path.parent.joinpath(*jinja2.loaders.split_template_path(name))
        if beside.suffix in _INCLUDABLE and beside.is_file() and beside != self.path:
            return beside
        if (shipped := _shipped(name.removesuffix(".jinja"))).is_file():
            return shipped
        raise jinja2.TemplateNotFound(name)

    def _inspect(self, name: str, within: tuple[str, ...]) -> set[str]:
        """Note the variables that a template and its parts read, and return their blocks."""
        if name in within:
            raise InputError(f"{self.path}: {name!r} extends or includes itself.")
        try:
            text, filename, _ = self._load(name)
        except jinja2.TemplateNotFound:
            raise InputError(
                f"{self.path} refers to {name!r}, which is neither a built-in prompt nor a file "
                f"of template text in its folder. {suggest(name, built_in())}"
            ) from None
        tree = self._jinja.parse(text, name, filename)
        self.variables |= {node.name for node in tree.find_all(nodes.Name)}
        blocks: set[str] = set()
        for other in filter(None, meta.find_referenced_templates(tree)):
            blocks |= self._inspect(other, (*within, name))
        if blocks and tree.find(nodes.Extends):
            _check_child(tree, filename, blocks)
        return blocks | {block.name for block in tree.find_all(nodes.Block)}


def _check_child(tree: nodes.Template, filename: str, blocks: set[str]) -> None:
    """Jinja drops a misspelt block, and text outside any block, with no warning."""
    for node in tree.body:
        where = f"{filename}, line {node.lineno}"
        if isinstance(node, nodes.Block) and node.name not in blocks:
            hint = suggest(node.name, sorted(blocks))
            raise InputError(f"{where}: its parent has no block {node.name!r}. {hint}")
        parts = node.nodes if isinstance(node, nodes.Output) else ()
        if any(getattr(part, "data", "a value").strip() for part in parts):
            raise InputError(
                f"{where}: text outside a block is never sent. Put it in one of: "
                f"{', '.join(sorted(blocks))}."
            )
