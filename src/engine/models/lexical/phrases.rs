//! What kind of phrase a question asks for, and where a sentence has one.

use std::sync::LazyLock;

use regex::Regex;

use super::{Stems, stems};
use crate::text::{Span, is_stop_word, stem, word_spans};

const NUMBER: &str = r"(?:\d+(?:[.,]\d+)*|(?:(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)(?:-| ))?(?:one|two|three|four|five|six|seven|eight|nine)\b|(?:zero|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)\b)(?: (?:hundred|thousand|million|billion)\b)*";
const TIME_UNIT: &str =
    r"(?:(?:business|working|calendar) )?(?:second|minute|hour|day|night|week|month|year)s?\b";
const OTHER_UNIT: &str = r"(?:%|°[CF]?|(?:percent|per cent|dollars|euros|pounds|cents|usd|eur|gbp|[kmgt]b|k?m|kg|miles|feet|(?:kilo)?met(?:re|er)s|degrees|characters)\b)";
const MONTH: &str =
    "(?:January|February|March|April|May|June|July|August|September|October|November|December)";

/// A space in the source stands for any white space, such as a line break or a no-break space.
fn pattern(source: &str) -> Regex {
    let source = source.replace(' ', r"(?:\s+)");
    // ASCII word boundaries keep the fast matcher in use on any text.
    Regex::new(&source.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")).expect("it is fixed")
}

static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    let range = format!(r"{NUMBER}(?:(?:-|–| to ){NUMBER})?");
    pattern(&format!(r"(?i)[$€£]{range}[km]?\b|\b{range}(?:-| )?(?:{TIME_UNIT}|{OTHER_UNIT})"))
});
static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)\b{NUMBER}")));
static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:1[5-9]|20)\d\d$"));
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let day = r"\d{1,2}(?:st|nd|rd|th)?";
    pattern(&format!(
        r"\b(?:\d{{4}}-\d\d-\d\d|(?:{day} (?:of )?{MONTH}|{MONTH} {day}\b)(?:,? \d{{4}})?|{MONTH},? \d{{4}}|\d{{1,2}}(?::\d\d)? ?(?i:[ap]m)|\d{{1,2}}:\d\d|(?:1\d|20)\d\ds?|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?)\b"
    ))
});
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"\p{Lu}(?:\.|[\p{L}\d'’-]*)";
    pattern(&format!("{word}(?: (?:(?:of|de|van|von|da|del) )?{word})*"))
});
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[A-Za-z\d._+-]+@[A-Za-z\d.-]+[A-Za-z]|https?://[^\s)>\]]*[^\s)>\].,;]|\b[a-z\d-]+(?:\.[a-z\d-]+)+\.[a-z]{2,}\b",
    )
});

/// The question without the words that only say what kind of answer it wants.
pub fn topic(question: &str) -> String {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\bhow (?:long|often|far|soon|quickly|old)\b|\b(?:what|which) (?:year|date|time)\b|\b(?:get|please|tell)\b",
        )
    });
    FRAME.replace_all(question, " ").into_owned()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expected {
    Count,
    Measure,
    Date,
    Name,
    /// Something short if the sentence has it, such as for "what is…".
    Anything,
}

impl Expected {
    pub fn of(question: &str) -> Self {
        static CUES: LazyLock<[(Regex, Expected); 4]> = LazyLock::new(|| {
            [
                (r"\bhow many\b|\bnumber of\b", Expected::Count),
                (
                    r"\bhow (?:much|long|far|soon|quickly|old|big|large|tall|high)\b",
                    Expected::Measure,
                ),
                (r"^\W*when\b|\b(?:what|which) (?:year|date|day|month|time)\b", Expected::Date),
                (r"^\W*(?:who|whom|whose|where)\b", Expected::Name),
            ]
            .map(|(cue, expected)| (pattern(cue), expected))
        });
        let question = question.to_lowercase();
        CUES.iter().find(|(cue, _)| cue.is_match(&question)).map_or(Self::Anything, |cue| cue.1)
    }

    /// The phrase of this kind that lies nearest to the topic's words and adds to the question.
    pub fn find(self, sentence: &str, asked: &Stems, topic: &Stems) -> Option<Span> {
        let kinds: &[fn(&str) -> Vec<Span>] = match self {
            Self::Count => &[counts],
            Self::Measure => &[measures, counts],
            Self::Date => &[dates, measures],
            Self::Name => &[addresses, names, roles],
            Self::Anything => &[addresses, measures, names, dates, figures],
        };
        let anchors: Vec<Span> = word_spans(sentence)
            .filter(|word| topic.contains(&stem(&word.of(sentence).to_lowercase())))
            .collect();
        let distance = |phrase: &Span| {
            let gap = |word: &Span| {
                word.start.saturating_sub(phrase.end) + phrase.start.saturating_sub(word.end)
            };
            anchors.iter().map(gap).min()
        };
        kinds.iter().find_map(|phrases| {
            let adds = |phrase: &Span| !stems(phrase.of(sentence)).is_subset(asked);
            phrases(sentence).into_iter().filter(adds).take(64).min_by_key(distance)
        })
    }
}

fn matches(pattern: &Regex, sentence: &str) -> Vec<Span> {
    pattern.find_iter(sentence).map(|found| Span::new(found.start(), found.end())).collect()
}

fn measures(sentence: &str) -> Vec<Span> {
    matches(&MEASURE, sentence)
}

fn dates(sentence: &str) -> Vec<Span> {
    matches(&DATE, sentence)
}

fn addresses(sentence: &str) -> Vec<Span> {
    matches(&ADDRESS, sentence)
}

/// Numbers other than years, with their unit if they have one.
fn counts(sentence: &str) -> Vec<Span> {
    let measures = measures(sentence);
    let with_unit = |number: Span| *measures.iter().find(|m| m.overlaps(number)).unwrap_or(&number);
    let numbers = matches(&COUNT, sentence).into_iter().take(64).map(with_unit);
    numbers.filter(|number| !YEAR.is_match(number.of(sentence))).collect()
}

/// Numbers in digits: "one" is too often no number at all to answer an open question.
fn figures(sentence: &str) -> Vec<Span> {
    let mut found = counts(sentence);
    found.retain(|number| number.start > 0 && number.of(sentence).starts_with(char::is_numeric));
    found
}

fn names(sentence: &str) -> Vec<Span> {
    let mid_sentence = |span: Span| {
        let before = sentence[..span.start].trim_end_matches(['*', '"', '(']).trim_end();
        before.ends_with(|c: char| c.is_alphanumeric() || c == ',')
    };
    let dates = dates(sentence);
    let name = |mut span: Span| {
        let words = span.of(sentence);
        match words.split_once(char::is_whitespace) {
            Some((first, _)) if is_stop_word(&first.to_lowercase()) => {
                span = Span::new(span.start + first.len(), span.end).trimmed(sentence);
            }
            // Every sentence opens with a capital.
            None if !mid_sentence(span) => return None,
            _ => {}
        }
        (!dates.iter().any(|date| date.overlaps(span))).then_some(span)
    };
    matches(&NAME, sentence).into_iter().take(64).filter_map(name).collect()
}

/// A person or place without a name, such as "the night porter".
fn roles(sentence: &str) -> Vec<Span> {
    static ROLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(?:[Tt]he|[Yy]our)\s+([a-z-]+)(?:\s+([a-z-]+))?"));
    let role = |found: regex::Captures| {
        let first = found.get(1)?;
        let last = found.get(2).filter(|word| !is_stop_word(word.as_str())).unwrap_or(first);
        Some(Span::new(first.start(), last.end()))
    };
    ROLE.captures_iter(sentence).filter_map(role).collect()
}
