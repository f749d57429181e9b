"""Exporting an album: a folder for each leaf, and the index."""

from dataclasses import replace
from pathlib import Path

from PIL import Image

from ...colour import render
from ...errors import Cancelled, NoDamage, fault_of
from ...formats.writing.atomic import new_folder
from ...progress import SILENT, Progress
from ...survey.measuring import area_text
from ..batch.collection import Item
from ..export.folder import REPORT, export
from ..storage.checksums import checksums
from ..storage.link import link_to
from ..storage.privacy import without_folders
from ..storage.saved import SUFFIX, new_archive, write_handwork
from ..work import Work
from .album import Album, about
from .index import APPROVED, FAILED, NOT_APPROVED, NOT_SEARCHED, Card, write_index
from .leaf import NONE_MARKED, area_words, small_picture, tinted
from .standing import Standing

UNAPPROVED = " (not approved)"
"""Ends the name of such a leaf's folder, which may be handed on without the index."""
PICTURE = "before.png"


def export_album(
    album: Album, folder: Path | str, *, operator: str = "", progress: Progress = SILENT
) -> dict[str, str]:
    """Restore each leaf of an album and export it into a folder of its own, with `index.html` beside them.

    A leaf that is not approved says so in its folder's name, its report, its recipe and the index.

    Parameters
    ----------
    album : Album
        A leaf that is behind is brought up to date first. One that fails stops no other.
    folder : path
        New or empty. It appears only once it is complete.
    operator : str
        For the index, and for the leaves whose record names none.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    dict of str to str
        For each leaf: "Approved", "Not approved", "Not searched" or "Failed".

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> Path("leaves").mkdir()
    >>> header = mr.write_envi("leaves/one.hdr", mr.make_sample(size=64, bands=25).moldy)
    >>> mr.export_album(mr.Album("leaves"), "filed")
    {'one': 'Not searched'}
    """
    items, cards = [leaf.item for leaf in album.leaves], []
    with new_folder(Path(folder)) as draft:
        for at, item in enumerate(items):
            part = about(item.name, progress.part(at / len(items), (at + 1) / len(items)), "Exporting")
            cards.append(_card(album, item, draft, operator, part))
        write_index(draft, album.folder.name, cards, operator)
        progress.check()
    return {card.name: card.status for card in cards}


def _card(album: Album, item: Item, draft: Path, operator: str, progress: Progress) -> Card:
    paths, warnings = [item.path, album.file_of(item.name), draft / item.name / REPORT], list[str]()
    try:
        work = album.open(item.name, warn=warnings.append, progress=progress.part(0, 0.05))
        paths += work.cube.source.stamps if work.cube.source else ()
        album.catch_up(item.name, work, progress.part(0.05, 0.2))
        work.record = replace(work.record, operator=work.record.operator or operator)
        card = _filed(item.name, work, draft, progress.part(0.2, 1))
    except Cancelled:
        raise
    except Exception as error:
        paths.append(draft / f"{item.name}{UNAPPROVED}" / REPORT)
        card = Card(item.name, FAILED, remarks=fault_of(error))
    return replace(card, remarks=without_folders(" ".join([card.remarks, *warnings]), paths))


def _filed(name: str, work: Work, draft: Path, progress: Progress) -> Card:
    standing, history, mask = Standing.of(work), work.mask_history, work.marking.mask
    assert history is not None
    folder = draft / f"{name}{'' if standing.approved else UNAPPROVED}"
    status = APPROVED if standing.approved else NOT_APPROVED
    card = Card(name, status, remarks=history.sentence, before=tinted(small_picture(work.cube), mask))
    if not (standing.approved or standing.searched):
        remarks = "No damage was marked on it, and nothing that was learned on another leaf could be used."
        card = replace(card, status=NOT_SEARCHED, remarks=remarks)
    elif not mask.any():
        area = area_words(0, None) if standing.searched else NONE_MARKED
        card = replace(card, area=area, remarks=f"There was nothing to restore. {card.remarks}")
    else:
        try:
            return _restored(card, work, folder, progress)
        except NoDamage:
            remarks = f"Its mask holds no damage that could be removed, so it was not restored. {card.remarks}"
            card = replace(card, area=area_words(standing.marked, None), remarks=remarks)
    _file_unrestored(work, folder, progress.part(1, 1))
    return replace(card, link=f"{folder.name}/{PICTURE}")


def _restored(card: Card, work: Work, folder: Path, progress: Progress) -> Card:
    if work.why_not_current or (work.restoration and work.restoration.draft):
        work.restore(progress=progress.part(0, 0.35))
    survey = work.survey(progress=progress.part(0.35, 0.5))
    if work.why_not_current:  # The kinds were sorted anew, and one of them is unticked.
        work.restore(progress=progress.part(0.5, 0.5))
    result = export(work, folder, fit=survey.fit, progress=progress.part(0.5, 1))
    area = area_words(float(result.mask.mean()), survey.pixels / result.mask.size)
    area = f"{area} ({area_text(survey.pixels, work.record.pixel_mm)})"
    return replace(card, area=area, link=f"{folder.name}/{REPORT}", after=small_picture(result.after))


def _file_unrestored(work: Work, folder: Path, progress: Progress) -> None:
    """Its picture, and its marks with the scan's checksums."""
    with new_folder(folder) as draft:
        Image.fromarray(render(work.cube, illuminant=work.record.illuminant, progress=progress)).save(draft / PICTURE)
        with new_archive(draft / f"marks{SUFFIX}") as archive:
            write_handwork(archive, work, link_to(work.cube, draft, checksums(work.cube, progress), to_send=True))
