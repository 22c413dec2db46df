"""Finding and checking picture files before a run, and decoding one when it is needed.

A checked picture holds no pixels, so a run can have thousands. It is read again shortly before it is shown.
"""

import contextlib
import functools
import hashlib
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image, ImageOps

from conditions.config.toml_files import path_from
from conditions.errors import NumboothError, TaskMistake, closest
from conditions.tables.decoding import read_bytes

MAX_FILE_MB = 20
MAX_MEGAPIXELS = 30
FORMATS = ("PNG", "JPEG")
_QUARTER_TURNS = (5, 6, 7, 8)  # The orientations with which a camera says that it was held on its side.


@dataclass(frozen=True)
class PictureFile:
    """A PNG or JPEG file that has been checked. `run.picture` gives one, and a `Picture` shows it.

    Attributes:
        path: Where it is.
        sha256: The checksum of its content.
        width_px: Its width in pixels, the right way up.
        height_px: Its height in pixels.

    Example:
        hand = run.picture("fingers/3.png")
        Picture(hand, height=0.4)
    """

    path: Path
    sha256: str
    width_px: int
    height_px: int

    @property
    def aspect(self) -> float:
        """Return its width over its height."""
        return self.width_px / self.height_px

    def decoded(self, width_px: int, height_px: int) -> Image.Image:
        """Read the file, and return the picture at this size, the right way up and with its transparency."""
        data = read_bytes(self.path, MAX_FILE_MB)
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise NumboothError(f"{self.path} has changed since the run began. Put it back, and resume the run.")
        image = _decode(data, scale=max(width_px / self.width_px, height_px / self.height_px))
        return image.resize((width_px, height_px), Image.Resampling.LANCZOS).convert("RGBA")


def _decode(data: bytes, scale: float) -> Image.Image:
    """Decode a picture. A JPEG that is wanted at a small `scale` comes out smaller, which is several times faster."""
    file = Image.open(io.BytesIO(data), formats=FORMATS)
    file.draft(None, (math.ceil(scale * file.width), math.ceil(scale * file.height)))
    image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I"):
        image = image.point(lambda value: value / 256)  # Pillow would clip 16-bit grey to white.
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def check_picture(path: Path) -> PictureFile:
    """Refuse a file that is missing, too large, or not a whole PNG or JPEG picture."""
    if not path.is_file():
        neighbour = closest(path.name, [other.name for other in path.parent.glob("*.*")])
        hint = f"Did you mean {neighbour}?" if neighbour else "Check its name and its folder."
        raise NumboothError(f"There is no picture {path}. {hint}")
    status = path.stat()
    return _checked(path.absolute(), status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=20_000)
def _checked(path: Path, changed_at_ns: int, size_bytes: int) -> PictureFile:
    """Check a file once for as long as it stays the same. A visit prepares each of its runs more than once."""
    data = read_bytes(path, MAX_FILE_MB)
    try:
        header = Image.open(io.BytesIO(data), formats=FORMATS)
        width_px, height_px = header.size
        if width_px * height_px > MAX_MEGAPIXELS * 10**6:
            raise Image.DecompressionBombError  # As Pillow itself does for a still larger picture.
        _decode(data, scale=1 / 8)  # Only decoding all of a file shows that it is whole.
        is_on_its_side = header.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
    except Image.DecompressionBombError:
        raise NumboothError(f"{path} has over {MAX_MEGAPIXELS} million pixels. Save a smaller copy.") from None
    except (OSError, ValueError, SyntaxError):
        raise NumboothError(f"{path} is not a whole PNG or JPEG picture. Save it again as one.") from None
    if is_on_its_side:
        width_px, height_px = header.height, header.width
    return PictureFile(path, hashlib.sha256(data).hexdigest(), width_px, height_px)


class RunPictures:
    """Finds and checks the pictures of one run. A task has it as `run.picture`.

    The plan must ask for every picture, so that all are checked before the window opens, and all their checksums are
    saved. The procedure can then ask for any of them again.

    Example:
        def plan_run(run):
            for number in range(1, 11):
                run.picture(f"fingers/{number}.png")
    """

    def __init__(self, folders: Sequence[Path] = (Path(),)) -> None:
        """`folders` are where a name may count from. The first that has the file is taken."""
        self._folders = folders
        self._files: dict[str, PictureFile] = {}
        self._is_planning = False

    def __call__(self, name: str | Path) -> PictureFile:
        """Return the checked file of this name, such as "fingers/3.png"."""
        name = str(name).replace("\\", "/")  # A list that was written on Windows then works everywhere.
        if name not in self._files:
            if not self._is_planning:
                raise TaskMistake(
                    f"The picture {name} was not checked before the run. Call run.picture for it in the plan too."
                )
            self._files[name] = check_picture(path_from(name, *self._folders))
        return self._files[name]

    @contextlib.contextmanager
    def planning(self) -> Iterator[None]:
        """Accept new pictures inside this block."""
        self._is_planning = True
        try:
            yield
        finally:
            self._is_planning = False

    @property
    def checksums(self) -> dict[str, str]:
        """Return the SHA-256 of each picture that the plan asked for, by its name."""
        return {name: self._files[name].sha256 for name in sorted(self._files)}
