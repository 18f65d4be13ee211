"""A project file with its backbone, method and head decoded."""

from handful.core.storage.store import Store

Contents = Store
