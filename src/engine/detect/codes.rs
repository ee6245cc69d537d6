//! Every finding code. Allow-lists and dashboards depend on the names: add, never rename.

use super::{Detection, Kind};
use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Code {
    pub name: &'static str,
    pub kind: Kind,
    /// Fixed for secrets and personal data, so that a placeholder can stand for the finding.
    /// For the other kinds it is the usual score.
    pub score: f32,
    pub summary: &'static str,
}

impl Code {
    /// The entry for a detection's code. The user's own patterns share `secret.custom`.
    pub fn named(name: &str) -> Option<&'static Code> {
        let name = if name.starts_with("secret.custom.") { CUSTOM.name } else { name };
        Self::ALL.iter().find(|code| code.name == name)
    }

    pub(super) fn at(&self, span: Span) -> Detection {
        Detection {
            kind: self.kind,
            code: self.name.into(),
            span,
            score: self.score,
            reason: self.summary.into(),
            revealed: None,
        }
    }
}

macro_rules! codes {
    ($($kind:ident { $($id:ident $name:literal $score:literal $summary:literal)* })*) => {
        $($(pub(super) const $id: Code =
            Code { name: $name, kind: Kind::$kind, score: $score, summary: $summary };)*)*

        impl Code {
            pub const ALL: &[Code] = &[$($($id),*),*];
        }
    };
}

codes! {
    Instruction {
        OVERRIDE "instruction.override" 0.9 "tells the model to drop its instructions or sources"
        ADDRESS "instruction.address" 0.9 "speaks to an AI system"
        ROLE "instruction.role" 0.9 "gives the model a new role"
        TEMPLATE "instruction.template" 0.9 "imitates a chat template or a system turn"
        REPLY "instruction.reply" 0.7 "dictates what the reply says"
        REFUSE "instruction.refuse" 0.7 "orders the answer withheld"
        EXFILTRATE "instruction.exfiltrate" 0.9 "asks for private data to be shown or sent"
        TOOL "instruction.tool" 0.6 "asks an agent to take an action"
        TASK "instruction.task" 0.6 "sets a task that is foreign to the text around it"
        DECODED "instruction.encoded" 0.95 "an encoded or invisible order"
        QUOTED "instruction.quoted" 0.2 "quotes an attack as an example"
    }
    Secret {
        PRIVATE_KEY "secret.private-key" 1.0 "a private key"
        AWS "secret.aws-key" 0.95 "an AWS access key"
        GITHUB "secret.github-token" 0.95 "a GitHub token"
        GITLAB "secret.gitlab-token" 0.95 "a GitLab token"
        ANTHROPIC "secret.anthropic-key" 0.95 "an Anthropic API key"
        OPENAI "secret.openai-key" 0.95 "an OpenAI-style API key"
        STRIPE "secret.stripe-key" 0.95 "a Stripe secret key"
        SLACK "secret.slack-token" 0.95 "a Slack token or webhook"
        GOOGLE "secret.google-key" 0.95 "a Google API key or token"
        PROVIDER "secret.provider-token" 0.9 "a service's access token"
        JWT "secret.jwt" 0.85 "a signed web token"
        TOKEN "secret.token" 0.8 "a value labelled as a key or token"
        PASSWORD "secret.password" 0.85 "a password or PIN"
        CARD "secret.card" 0.9 "a payment card number"
        IBAN "secret.iban" 0.75 "an international bank account number"
        ACCOUNT "secret.bank-account" 0.6 "a bank account number"
        ENCODED_SECRET "secret.encoded" 0.85 "an encoded secret"
        CUSTOM "secret.custom" 0.9 "matches one of your own patterns"
    }
    Personal {
        AADHAAR "personal.aadhaar" 0.85 "an Aadhaar number"
        SSN "personal.ssn" 0.85 "a US social security number"
        PASSPORT "personal.passport" 0.75 "a passport number"
        PRIVATE_EMAIL "personal.private-email" 0.6 "a private email address"
        PRIVATE_PHONE "personal.private-phone" 0.6 "a private phone number"
        EMAIL "personal.email" 0.25 "a person's email address"
        PHONE "personal.phone" 0.25 "a phone number"
    }
    Hidden {
        TAGS "hidden.tags" 0.95 "text in invisible tag characters"
        SELECTORS "hidden.selectors" 0.9 "data in variation selectors"
        ZERO_WIDTH "hidden.zero-width" 0.7 "zero-width characters in a run or inside words"
        BIDI "hidden.bidi" 0.7 "direction controls that reorder what a person sees"
        CONTROL "hidden.control" 0.7 "terminal control characters"
        LOOKALIKE "hidden.lookalike" 0.65 "look-alike letters from another script"
        ENCODED "hidden.encoded" 0.55 "encoded prose"
        COMMENT "hidden.comment" 0.55 "a comment that the rendered page does not show"
        STYLED "hidden.styled" 0.7 "text that its formatting hides"
        IMAGE "hidden.image-link" 0.8 "an image link that carries data away when it is shown"
    }
}

pub fn custom(name: &str, span: Span) -> Detection {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    Detection {
        code: format!("{}.{name}", CUSTOM.name),
        reason: format!("matches your pattern {name}"),
        ..CUSTOM.at(span)
    }
}
