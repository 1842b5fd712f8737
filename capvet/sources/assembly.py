"""From a source's records to rows of the corpus's schema: one row a caption."""

import itertools
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from capvet.schemas.columns import IMAGE_ROLES
from capvet.sources.captions import Form, caption_of, images_in, items_in, named
from capvet.sources.cells import as_array, as_python, column_at, plain_text, text_of
from capvet.sources.names import plain
from capvet.sources.records import INNER_FILE, INNER_LINE, Records, Reject, Values
from capvet.sources.survey import FIRST_IMAGE

_IMAGE_ROLES: dict[str, str | None] = {
    "": None,
    **{role: role for role in IMAGE_ROLES},
    **dict.fromkeys(("informative", "complex", "img", "image"), "content"),
    **dict.fromkeys(("button", "logo", "icon", "functional"), "link"),
    **dict.fromkeys(("decoration", "presentation", "none"), "decorative"),
}


@dataclass(frozen=True)
class Assembler:
    """Knows how one input's columns map to the corpus's."""

    schema: pa.Schema
    #: What the input's row ids start with.
    tag: str
    #: The input as the user would name it.
    origin: str
    #: The input's column or dotted path for each role, and for each column that passes through.
    roles: Mapping[str, str]
    passed: Mapping[str, str]
    form: Form = "plain"
    #: The folder that the input's image names are relative to, with its slash.
    image_folder: str = ""

    def __call__(self, records: Records) -> Records:
        """With the schema's columns, in order."""
        lines, rejects = records.lines, list(records.rejects)
        own = {role: column_at(records.columns, name) for role, name in self.roles.items()}
        cells = [None] * len(lines) if own["caption"] is None else own["caption"]
        roles = own.get("role")
        roles = None if roles is None else [plain(text_of(r) or "") for r in as_python(roles)]
        captions, owners = plain_text(cells) if self.form == "plain" else None, None
        if captions is None or not _IMAGE_ROLES.keys() >= set(roles or ()):
            texts, owners = self._spread(as_python(cells), roles, lines, rejects)
            captions, lines = pa.array(texts, pa.string()), [lines[owner] for owner in owners]

        def column(values: Values | None, kind: pa.DataType = pa.string()) -> pa.Array:  # noqa: B008
            if values is None:
                return pa.nulls(len(lines), kind)
            array = as_array(values, kind)
            return array if owners is None else array.take(_integers(owners))

        row_ids, images = self._row_ids(lines), column(_image_names(own.get("image")))
        if self.roles.get("image") == FIRST_IMAGE and "images" in records.columns:
            pairs = zip(as_python(cells), as_python(records.columns["images"]), strict=True)
            found = [name for pair in pairs for name in images_in(*pair, self.form)]
            images = as_array(found, pa.string()) if len(found) == len(lines) else images
        made = {
            "row_id": row_ids,
            "id": pc.coalesce(_trimmed(column(own.get("id"))), row_ids),
            "image": pc.binary_join_element_wise(self.image_folder, _trimmed(images), ""),
            "caption": captions,
            "context": column(own.get("context")),
        }
        *fields, origin_file, origin_line, image_role = self.schema
        for field in fields:
            if field.name not in made:
                values = records.columns.get(self.passed.get(field.name, "\0"))
                made[field.name] = column(values, field.type)
        made[origin_file.name] = self._origins(column(records.columns.get(INNER_FILE)))
        inner_lines = column(records.columns.get(INNER_LINE), pa.int64())
        made[origin_line.name] = pc.coalesce(inner_lines, _integers(lines))
        made[image_role.name] = column(roles and [_IMAGE_ROLES.get(role) for role in roles])
        return Records(lines, {name: made[name] for name in self.schema.names}, sorted(rejects))

    def _spread(
        self, cells: Values, roles: list[str] | None, lines: Sequence[int], rejects: list[Reject]
    ) -> tuple[list[str | None], list[int]]:
        """Each caption in ``cells`` and the index of its cell. Adds to ``rejects``."""
        texts, owners = [], []
        for index, cell in enumerate(cells):
            for item in items_in(cell, self.form):
                try:
                    if roles and roles[index] not in _IMAGE_ROLES:
                        raise ValueError(f"the role is none of {', '.join(IMAGE_ROLES)}")
                    texts.append(caption_of(item))
                    owners.append(index)
                except ValueError as error:
                    rejects.append(Reject.of(lines[index], str(error), text_of(item) or ""))
        return texts, owners

    def _row_ids(self, lines: Sequence[int]) -> pa.Array:
        """The line tells rows apart, with a number for a record's further captions."""
        if len(set(lines)) == len(lines):
            return pc.binary_join_element_wise(self.tag, _integers(lines).cast(pa.string()), "-")
        ids = [
            f"{self.tag}-{line}.{number}" if number else f"{self.tag}-{line}"
            for line, same in itertools.groupby(lines)
            for number, _ in enumerate(same)
        ]
        return pa.array(ids, pa.string())

    def _origins(self, inner: pa.Array) -> pa.Array:
        folder = posixpath.join(self.origin, "").removeprefix("./")
        return pc.coalesce(pc.binary_join_element_wise(folder, inner, ""), self.origin)


def _image_names(cells: Values | None) -> Values | None:
    """Of a list of images, the first."""
    if cells is None or (names := plain_text(cells)) is not None:
        return None if cells is None else names
    firsts = (next(iter(c), None) if isinstance(c, list) else c for c in as_python(cells))
    return [named(cell, "image") for cell in firsts]


def _integers(numbers: Sequence[int]) -> pa.Array:
    return pa.array(numbers, pa.int64())


def _trimmed(names: pa.Array) -> pa.Array:
    """Without the spaces around them, and null if blank."""
    names = pc.utf8_trim_whitespace(names)
    return pc.if_else(pc.equal(names, ""), None, names)
