"""What macOS is told about the app."""

from installer.environment import PYPROJECT

IDENTIFIER = "app.handful.Handful"
ICON = "handful.icns"
_PROJECT_TYPE = "app.handful.project"

INFO = {
    "CFBundleExecutable": "handful-app",
    "CFBundleShortVersionString": PYPROJECT["project"]["version"],
    "LSBackgroundOnly": False,
    "LSMinimumSystemVersion": "14.0",
    "NSHighResolutionCapable": True,
    # Without it, Qt is never given a camera.
    "NSCameraUsageDescription": (
        "Handful uses the camera to learn and recognise what you show it. "
        "The pictures stay on this Mac."
    ),
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Handful project",
            "CFBundleTypeRole": "Editor",
            "CFBundleTypeIconFile": ICON,
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [_PROJECT_TYPE],
        }
    ],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _PROJECT_TYPE,
            "UTTypeDescription": "Handful project",
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": ["handful"]},
        }
    ],
}
