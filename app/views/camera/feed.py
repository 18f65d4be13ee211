"""Frames from a camera or a video file. Importing this loads QtMultimedia."""

from pathlib import Path

from PySide6.QtCore import (
    QCameraPermission,
    QCoreApplication,
    QObject,
    QPermission,
    Qt,
    QUrl,
    Signal,
)
from PySide6.QtGui import QImage
from PySide6.QtMultimedia import (
    QCamera,
    QCameraDevice,
    QMediaCaptureSession,
    QMediaDevices,
    QMediaPlayer,
    QVideoSink,
)

NO_CAMERA = "No camera was found. Connect one and try again, or open a video file."
NO_PERMISSION = (
    "Handful may not use the camera. Allow it in your system's privacy settings, and try again."
)


class Feed(QObject):
    """Holds only the newest frame, so that a slow reader drops frames and never falls behind."""

    advanced = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._sink = QVideoSink(self)
        self._sink.videoFrameChanged.connect(self.advanced)
        self._session = QMediaCaptureSession(self)
        self._source: QCamera | QMediaPlayer | None = None

    @staticmethod
    def cameras() -> list[QCameraDevice]:
        return QMediaDevices.videoInputs()

    def frame(self) -> QImage | None:
        image = self._sink.videoFrame().toImage()
        return None if self._source is None or image.isNull() else image

    def start_camera(self, place: int = 0) -> None:
        self.stop()
        application = QCoreApplication.instance()
        assert application is not None
        status = application.checkPermission(QCameraPermission())
        if status == Qt.PermissionStatus.Undetermined:
            application.requestPermission(QCameraPermission(), self, self._answered)
        elif status == Qt.PermissionStatus.Denied:
            self.failed.emit(NO_PERMISSION)
        elif place >= len(cameras := self.cameras()):
            self.failed.emit(NO_CAMERA)
        else:
            camera = self._source = QCamera(cameras[place], self)
            advice = "Close other programs that use it, and check that Handful may use it."
            camera.errorOccurred.connect(
                lambda _, cause: self._fail(f"The camera stopped ({cause}). {advice}")
            )
            self._session.setCamera(camera)
            self._session.setVideoSink(self._sink)
            camera.start()

    def play(self, video: Path) -> None:
        self.stop()
        player = self._source = QMediaPlayer(self)
        player.errorOccurred.connect(
            lambda _, cause: self._fail(f"{video.name} can't be played ({cause}). Choose another.")
        )
        player.setVideoSink(self._sink)
        player.setLoops(QMediaPlayer.Loops.Infinite)
        player.setSource(QUrl.fromLocalFile(video))
        player.play()

    def stop(self) -> None:
        source, self._source = self._source, None
        if source is not None:
            source.stop()
            owner = source if isinstance(source, QMediaPlayer) else self._session
            owner.setVideoSink(None)  # type: ignore[arg-type]
            source.deleteLater()

    def _answered(self, permission: QPermission) -> None:
        if permission.status() == Qt.PermissionStatus.Granted:
            self.start_camera()
        else:
            self.failed.emit(NO_PERMISSION)

    def _fail(self, message: str) -> None:
        self.stop()
        self.failed.emit(message)
