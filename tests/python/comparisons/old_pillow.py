"""Python 3.10 has no Pillow 13, whose pixels are the reference. This makes Pillow 12 give them."""

from PIL import Image

IS_INSTALLED = int(Image.__version__.split(".")[0]) < 13


def resize_as_pillow_13():
    """Pillow 13 resizes vertically first if the height loses over twice as much as the width."""
    horizontally_first = Image.Image.resize

    def resize(self, size, resample=None, box=None, reducing_gap=None):
        width, height = size
        left, top, right, bottom = box or (0, 0, *self.size)
        rows_lost = self.height - height
        if rows_lost > 0 and rows_lost > 2 * (self.width - width) and not reducing_gap:
            rows = (0, top, self.width, bottom)
            self = horizontally_first(self, (self.width, height), resample, rows)
            box = (left, 0, right, height)
        return horizontally_first(self, size, resample, box, reducing_gap)

    Image.Image.resize = resize
