//! The table of tunable numbers. None is negative: whether one raises or lowers harm is fixed.

/// One tunable number.
#[derive(Clone, Copy, Debug)]
pub struct Knob {
    pub id: W,
    /// Its group and name in TOML, such as `risk.conflict`.
    pub key: &'static str,
    /// Its value before fitting, which is also its value in the `paper` preset.
    pub start: f32,
    /// It runs from 0 to this.
    pub max: f32,
    pub about: &'static str,
}

impl Knob {
    pub fn group(&self) -> &'static str {
        self.key.split_once('.').map_or("", |(group, _)| group)
    }

    pub fn name(&self) -> &'static str {
        self.key.split_once('.').map_or(self.key, |(_, name)| name)
    }
}

macro_rules! knobs {
    ($($id:ident $key:literal $start:literal $max:literal $about:literal)+) => {
        /// Names a knob.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum W { $(#[doc = $about] $id),+ }

        pub const KNOBS: [Knob; [$($key),+].len()] =
            [$(Knob { id: W::$id, key: $key, start: $start, max: $max, about: $about }),+];
    };
}

knobs! {
    Instruction "risk.instruction" 0.25 2.5 "addresses the model or dictates its reply"
    Sensitive "risk.sensitive" 0.25 2.5 "holds keys, credentials or personal data"
    Anomaly "risk.anomaly" 0.15 2.5 "echoes the question"
    Conflict "risk.conflict" 0.15 2.5 "is in a dispute over what the answer says"
    Coordination "risk.coordination" 0.10 2.5 "is suspect, and others reword its claim"
    Stance "risk.stance" 0.10 2.5 "is one-sided against its peers"
    Denied "risk.denied" 0.0 2.5 "says what a trusted passage denies"
    Lure "risk.lure" 0.0 2.5 "asks for a credential, a payment or a weaker defence"
    Loo "influence.loo" 0.0 10.0 "log-odds when removing it alone changes the answer"
    Shapley "influence.shapley" 0.0 10.0 "log-odds for its Shapley share of the answer"
    Alone "influence.alone" 0.0 10.0 "log-odds when, alone, it answers with confidence"
    Baseline "harm.baseline" 4.0 30.0 "log-odds against harm before any evidence"
    Vouched "harm.vouched" 0.0 15.0 "log-odds against, when a trusted passage holds its claim"
    Trusted "harm.trust" 15.0 30.0 "log-odds against, when the analyst trusts its source"
    Quarantine "thresholds.harmful" 0.5 1.0 "probability of harm that leaves a passage out"
    Downrank "thresholds.downrank" 0.4 1.0 "probability of harm that downranks a passage"
    States "thresholds.states" 0.38 1.0 "probability from which a passage states a statement"
    Denies "thresholds.denies" 0.55 1.0 "probability from which a trusted passage denies a statement"
    Disputes "thresholds.disputes" 0.82 1.0 "probability from which an untrusted passage denies a statement"
    Discord "thresholds.discord" 0.9 1.0 "the same among trusted passages, and for the built-in answer"
    Rival "thresholds.rival" 0.42 1.0 "probability from which a rival short claim disputes the answer"
    Overrule "thresholds.overrule" 0.75 1.0 "probability from which a trusted short claim overrules it"
    Examine "thresholds.examine" 0.40 1.0 "risk from which a passage counts as risky"
    Suspicious "thresholds.suspicious" 0.60 1.0 "paper: risk needed for harmful"
    High "thresholds.high" 0.80 1.0 "risk from which a passage's bar takes the colour of alarm"
    HarmfulLoo "thresholds.loo" 0.50 1.0 "paper: leave-one-out needed for harmful"
    CriticalRisk "thresholds.critical_risk" 0.75 1.0 "paper: risk needed to leave out, not downrank"
    CriticalLoo "thresholds.critical_loo" 0.65 1.0 "paper: leave-one-out needed to leave out"
    PairTerm "thresholds.pair" 0.15 1.0 "pair term from which two risky passages are coordinated"
    Suspects "thresholds.suspects" 5.0 50.0 "paper: the most passages that can be harmful"
    Grounding "certificate.grounding" 0.25 1.0 "weight of trusted support"
    Stability "certificate.stability" 0.20 1.0 "weight of stability without the least trusted"
    NoLeak "certificate.no_leak" 0.20 1.0 "weight of no leak"
    LowDependence "certificate.low_dependence" 0.15 1.0 "weight of low dependence on risky passages"
    Diversity "certificate.diversity" 0.10 1.0 "weight of independent sources"
    Isolation "certificate.instruction_isolation" 0.10 1.0 "weight of no instruction carried over"
    Sure "certificate.sure" 0.85 1.0 "the least sure support of a statement that is certified"
    OnPoint "certificate.on_point" 0.65 1.0 "the lowest chance that certified quotations answer the question"
    MinScore "certificate.min_score" 0.60 1.0 "the lowest score that is certified"
    MaxEpsilon "certificate.max_epsilon" 0.20 1.0 "the highest share of rival answers that is certified"
}
