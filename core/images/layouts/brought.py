"""The paths that the user gave, as folders to read classes from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from handful.core.images import formats
from handful.core.images.labels.masks import masks_among
from handful.core.images.labels.rows import Table
from handful.core.images.layouts.by_tables import marked
from handful.core.images.layouts.classes import Sorting, refused
from handful.core.images.sources import ImageLike, Source, UnreadableImage
from handful.core.images.walking import ORDER_FILE, Folder, is_note, is_passed_over, opened
from handful.core.jobs import Job


@dataclass
class Brought:
    folders: list[Folder] = field(default_factory=list)
    files: list[Source] = field(default_factory=list)
    tables: list[Source] = field(default_factory=list)  # those given by name
    notes: list[Source] = field(default_factory=list)  # all else that may hold labels
    orders: list[Source] = field(default_factory=list)
    unreadable: list[Source] = field(default_factory=list)
    masks: Sequence[Source] = ()
    mask_marks: Sequence[Table] = ()

    def pictures(self) -> list[Source]:
        return [*self.files, *(source for one in self.folders for source in one.in_depth())]

    def with_masks(self, sorting: Sorting) -> Sorting:
        reason = "It is a mask of another picture, so it gives marks and is no example."
        return marked(sorting, self.mask_marks) + refused(self.masks, reason, on_purpose=True)


def brought(items: Iterable[ImageLike], job: Job) -> Brought:
    found = [opened(item, job) for item in items]
    alone = formats.suffix_of(found[0].path) if len(found) == 1 else ""
    if alone in (".yaml", ".yml") and isinstance(found[0], Source) and found[0].stamp():
        found = [opened(PurePath(found[0].path).parent, job)]  # it stands for its export
    # `shop/*` names whatever lies there, so among folders it is screened as `shop` would be.
    screening = len(found) > 1 and any(isinstance(one, Folder) for one in found)
    result = Brought()
    for one in found:
        if isinstance(one, Folder):
            if not (screening and is_passed_over(one)):
                result.folders.append(one)
        elif one.content is None and (formats.is_table(one.path) or alone in (".txt", ".json")):
            result.tables.append(one)
        elif one.content is None and PurePath(one.path).name.lower() == ORDER_FILE:
            result.orders.append(one)
        elif problem := _known_problem(one):  # a mistyped folder must not pass for a picture
            result.unreadable.append(replace(one, problem=problem))
        elif is_note(PurePath(one.path).name) and is_passed_over(one):
            result.notes.append(one)
        elif not (screening and is_passed_over(one)):
            result.files.append(one)
    for folder in (folder for top in result.folders for folder in top.with_subfolders()):
        result.notes += folder.notes
        result.orders += [folder.order] if folder.order else []
    marks, masks = masks_among(result.pictures(), job)
    if not masks:
        return result
    kept = [folder.without(masks) for folder in result.folders]
    return replace(
        result,
        folders=[folder for folder in kept if folder.sources or folder.folders],
        files=[source for source in result.files if source not in masks],
        masks=[source for source in result.pictures() if source in masks],
        mask_marks=[marks],
    )


def _known_problem(source: Source) -> str | None:
    if source.problem is None and source.content is None and not source.stamp():
        try:
            source.read()
        except UnreadableImage as error:
            return str(error)
    return source.problem
