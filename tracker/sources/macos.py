"""Camera listing, rates and permission on macOS, which OpenCV lacks. Imported only there."""

import threading
from contextlib import suppress
from typing import Any, Literal

import AVFoundation as avf
import CoreMedia
import Foundation


def cameras() -> list[Any]:
    """As OpenCV numbers them: every video and muxed device, in the order of their ids."""
    media = (avf.AVMediaTypeVideo, avf.AVMediaTypeMuxed)
    found = [each for kind in media for each in avf.AVCaptureDevice.devicesWithMediaType_(kind)]
    return sorted(found, key=lambda camera: str(camera.uniqueID()))


def notice_changes() -> None:
    if threading.current_thread() is threading.main_thread():
        Foundation.NSRunLoop.mainRunLoop().runUntilDate_(Foundation.NSDate.date())


def set_rate(unique_id: str, fps: float) -> None:
    """OpenCV can choose only the top of one of the camera's ranges of rates."""
    camera = avf.AVCaptureDevice.deviceWithUniqueID_(unique_id)
    ranges = camera.activeFormat().videoSupportedFrameRateRanges() if camera else []
    if not any(each.minFrameRate() <= fps <= each.maxFrameRate() for each in ranges):
        return
    is_locked, _ = camera.lockForConfiguration_(None)
    if is_locked:
        period = CoreMedia.CMTimeMake(1000, round(1000 * fps))
        with suppress(ValueError):  # The rate that is delivered is measured and shown anyway.
            camera.setActiveVideoMaxFrameDuration_(period)
            camera.setActiveVideoMinFrameDuration_(period)
        camera.unlockForConfiguration()


def permission() -> Literal["undecided", "granted", "denied"]:
    status = avf.AVCaptureDevice.authorizationStatusForMediaType_(avf.AVMediaTypeVideo)
    if status == avf.AVAuthorizationStatusNotDetermined:
        return "undecided"
    return "granted" if status == avf.AVAuthorizationStatusAuthorized else "denied"


def ask_permission() -> None:
    avf.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
        avf.AVMediaTypeVideo, lambda granted: None
    )
