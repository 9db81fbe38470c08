//! Moves a probe to the first language, target and pair of spaces where it still fails.

use itertools::Itertools;

use super::Shrink;
use crate::model::NEWEST;
use crate::source::{Language, Mode, Probe, Space, Triple};

/// A mode, the destination's space and the source's. The least is the most canonical.
type Setting = (Mode, Space, Space);

impl Shrink for Probe {
    type Edit = Setting;

    fn edits(&self) -> Vec<Setting> {
        let Mode { language, triple, .. } = self.mode;
        let languages = [Language::OpenCl20, Language::OpenClCxx, Language::C, Language::Cxx, language];
        let plain = languages.into_iter().cartesian_product([Triple::Amdgcn, Triple::X86_64, triple]);
        let modes = plain.map(|(language, triple)| Mode::new(language, triple)).filter(|mode| mode.exists_in(NEWEST));
        let settings = modes.chain([self.mode]).sorted().dedup().flat_map(|mode| {
            let spaces = mode.spaces(NEWEST).chain([self.to.space, self.from.space]).sorted().dedup().collect_vec();
            spaces.clone().into_iter().cartesian_product(spaces).map(move |(to, from)| (mode, to, from))
        });
        settings.take_while(|setting| *setting < (self.mode, self.to.space, self.from.space)).collect()
    }

    fn edited(&self, &(mode, to, from): &Setting) -> Option<Self> {
        Self::of_pair(mode, to, from)
    }
}
