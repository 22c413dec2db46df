"""A stretch of a recording, as a waveform and perhaps a spectrogram, with the stimulus and the voice's onset marked."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from analysis.runs import Array

HIGHEST_HZ = 8000
WINDOW_S = 0.008  # Of the spectrogram.
RANGE_DB = 60  # From its black to its white.
AXIS_PX = 20
WAVE_SHARE = 0.4  # Of the height, above a spectrogram.
TICK_CHOICES_MS = (100, 200, 500, 1000, 2000, 5000, 10_000)
MOST_TICKS = 12
_WAVE = QColor("#0072b2")
_ONSET = QColor("#d55e00")
_GREY = QColor("#5b6675")


class SoundChart(QWidget):
    """Draws a recording. Its times are in milliseconds from the stimulus, and a click emits `clicked_at` with one."""

    clicked_at = pyqtSignal(float, arguments=["time_ms"])

    def __init__(self, with_spectrogram: bool) -> None:
        super().__init__()
        self._with_spectrogram = with_spectrogram
        self._samples: Array = np.zeros(0)
        self._rate_hz = 1
        self._from_ms = 0.0
        self._to_ms = 1.0
        self._onset_ms: float | None = None

    def show_sound(self, samples: Array, rate_hz: int, from_ms: float, onset_ms: float | None) -> None:
        """Show these samples, of which the first was heard at `from_ms`."""
        self._samples = samples
        self._rate_hz = rate_hz
        self._from_ms = from_ms
        self._to_ms = from_ms + 1000 * max(1, len(samples)) / rate_hz
        self._onset_ms = onset_ms
        self.update()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Say which time was clicked."""
        if event:
            share = event.position().x() / self.width()
            self.clicked_at.emit(self._from_ms + share * (self._to_ms - self._from_ms))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Draw the chart."""
        painter = QPainter(self)
        height = self.height() - AXIS_PX
        painter.fillRect(QRectF(0, 0, self.width(), height), QColor("white"))
        if len(self._samples) <= WINDOW_S * self._rate_hz:
            return
        wave_height = height * WAVE_SHARE if self._with_spectrogram else height
        self._draw_wave(painter, wave_height)
        if self._with_spectrogram:
            painter.drawImage(QRectF(0, wave_height, self.width(), height - wave_height), self._spectrogram())
        self._draw_axis(painter, height)
        self._draw_mark(painter, 0, QPen(_GREY, 1, Qt.PenStyle.DashLine), height)
        if self._onset_ms is not None:
            self._draw_mark(painter, self._onset_ms, QPen(_ONSET, 2), height)

    def _x_of(self, time_ms: float) -> float:
        return self.width() * (time_ms - self._from_ms) / (self._to_ms - self._from_ms)

    def _draw_wave(self, painter: QPainter, height: float) -> None:
        """Draw a line in each column of pixels, from its lowest sample to its highest."""
        starts = np.linspace(0, len(self._samples), self.width(), endpoint=False).astype(int)
        scale = height / 2 / max(float(np.abs(self._samples).max()), 1e-4)
        tops = height / 2 - scale * np.maximum.reduceat(self._samples, starts)
        bottoms = height / 2 - scale * np.minimum.reduceat(self._samples, starts)
        painter.setPen(_WAVE)
        for x, (top, bottom) in enumerate(zip(tops, bottoms, strict=True)):
            painter.drawLine(QLineF(x, top, x, bottom + 0.5))

    def _spectrogram(self) -> QImage:
        """Return an image with a column for each column of pixels, and the highest frequency at the top."""
        length = round(WINDOW_S * self._rate_hz)
        windows = sliding_window_view(np.pad(self._samples, length // 2), length)
        centres = np.linspace(0, len(self._samples), self.width(), endpoint=False).astype(int)
        spectra = np.abs(np.fft.rfft(windows[centres] * np.hanning(length), n=2 * length))
        is_shown = np.fft.rfftfreq(2 * length, 1 / self._rate_hz) <= HIGHEST_HZ
        levels_db = 20 * np.log10(spectra[:, is_shown] + 1e-9)
        lightness = np.clip((levels_db.max() - levels_db) / RANGE_DB, 0, 1)
        pixels = (255 * lightness.T[::-1]).astype(np.uint8)
        rows, columns = pixels.shape
        content = pixels.tobytes()
        return QImage(content, columns, rows, columns, QImage.Format.Format_Grayscale8).copy()

    def _draw_axis(self, painter: QPainter, y: float) -> None:
        span_ms = self._to_ms - self._from_ms
        step_ms = next((step for step in TICK_CHOICES_MS if span_ms / step <= MOST_TICKS), TICK_CHOICES_MS[-1])
        painter.setPen(_GREY)
        for time_ms in range(0, int(self._to_ms), step_ms):
            x = self._x_of(time_ms)
            if 0 <= x <= self.width() - 70:
                painter.drawLine(QLineF(x, y, x, y + 5))
                painter.drawText(QPointF(x + 3, y + AXIS_PX - 3), f"{time_ms} ms")

    def _draw_mark(self, painter: QPainter, time_ms: float, pen: QPen, height: float) -> None:
        painter.setPen(pen)
        x = self._x_of(time_ms)
        painter.drawLine(QLineF(x, 0, x, height))
