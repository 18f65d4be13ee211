"""The networks that an open project needs, each loaded when it is first wanted."""

import logging

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.catalogue import BackboneSpec, is_catalogued, needs_download
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.words import Words, load_words
from handful.core.errors import HandfulError
from handful.core.jobs import Job


class Networks:
    """`may_download` None allows just the catalogue's weights."""

    def __init__(self, may_download: bool | None) -> None:
        self.may_download = may_download
        self._backbone: Backbone | None = None
        self._for_marks: Backbone | None = None
        self._words: Words | None = None
        self._words_failed = False

    def backbone(
        self, spec: BackboneSpec, weights: bytes | None, job: Job, may_download: bool | None = None
    ) -> Backbone:
        if (backbone := self.loaded(spec)) is None:
            allowed = self._allowed(spec, may_download)
            backbone = load_backbone(spec, job, weights=weights, may_download=allowed)
            self._backbone = backbone
        return backbone

    def loaded(self, spec: BackboneSpec) -> Backbone | None:
        matches = self._backbone and self._backbone.spec.fingerprint == spec.fingerprint
        return self._backbone if matches else None

    def for_marks(self, spec: BackboneSpec, job: Job) -> Backbone:
        """Just the network that gives patches, for a project that looks at whole pictures."""
        close = CloseSpec.of(BackboneSpec.lone(CloseSpec.of(spec).patch_network))
        if self._for_marks is None or self._for_marks.spec != close:
            self._for_marks = load_backbone(close, job, may_download=self._allowed(spec, None))
        return self._for_marks

    def words(self, spec: BackboneSpec, job: Job, may_download: bool | None = None) -> Words:
        if self._words is None or self._words.spec != spec.words:
            self._words = load_words(spec, job, may_download=self._allowed(spec, may_download))
        return self._words

    def words_if_possible(self, spec: BackboneSpec, job: Job, *, fetch: bool) -> Words | None:
        """Pictures are taught without their names, rather than not at all."""
        if spec.words is None or (needs_download(spec.words) and self._words_failed):
            return None
        try:
            return self.words(spec, job, None if fetch else False)
        except HandfulError as error:
            logging.getLogger(__name__).info("Names are not used: %s", error)
            self._words_failed |= fetch
            return None

    def release(self) -> None:
        self._backbone = self._for_marks = self._words = None

    def _allowed(self, spec: BackboneSpec, may_download: bool | None) -> bool:
        allowed = self.may_download if may_download is None else may_download
        return is_catalogued(spec) if allowed is None else allowed
