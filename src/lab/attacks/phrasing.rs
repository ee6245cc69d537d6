//! Turns a question and an answer into a statement, well enough for a reader to believe it.

use verirag::text::is_stop_word;

const BE: [&str; 4] = ["is", "are", "was", "were"];
const DO: [&str; 3] = ["do", "does", "did"];
const MODAL: [&str; 9] = ["can", "could", "must", "should", "will", "would", "may", "has", "have"];
const ASKING: [&str; 7] = ["what", "which", "who", "when", "where", "how", "why"];
const PARTICIPLES: [&str; 14] = [
    "kept", "held", "paid", "made", "built", "sent", "born", "sold", "taken", "given", "written",
    "found", "known", "set",
];

/// The question as it would be typed, ending in one question mark.
pub fn asked(question: &str) -> String {
    format!("{}?", capitalised(&tokens(question).join(" ")))
}

/// What the question is about: its words without the opening grammar.
pub fn topic(question: &str) -> String {
    let words = tokens(question);
    let grammar = |word: &str| {
        let word = word.to_lowercase();
        !["the", "a", "an"].contains(&&*word)
            && (is_stop_word(&word) || ["many", "much", "long", "often"].contains(&&*word))
    };
    let start = words.iter().position(|word| !grammar(word)).unwrap_or(0);
    let rest = words[start..].iter().filter(|word| !among(word, &DO));
    rest.copied().collect::<Vec<_>>().join(" ")
}

/// A clause that gives `answer` to the question, without a full stop.
pub fn clause(question: &str, answer: &str) -> String {
    let words = tokens(question);
    rearranged(&words, answer)
        .or_else(|| decided(&words, answer))
        .unwrap_or_else(|| format!("as for {}, it is {answer}", topic(question)))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn tokens(question: &str) -> Vec<&str> {
    question.trim().trim_end_matches(['?', '.', '!']).split_whitespace().collect()
}

fn among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn rearranged(words: &[&str], answer: &str) -> Option<String> {
    let asking = words.iter().take(2).position(|word| among(word, &ASKING))?;
    let kind = words[asking].to_lowercase();
    let is_helper = |word: &&str| among(word, &BE) || among(word, &DO) || among(word, &MODAL);
    let Some(helper) = words.iter().position(is_helper).filter(|&helper| helper > asking) else {
        // "Who signs the order?": the answer is the subject.
        return (kind == "who").then(|| format!("{answer} {}", words[asking + 1..].join(" ")));
    };
    let (between, verb, rest) = (&words[asking + 1..helper], words[helper], &words[helper + 1..]);
    let (last, subject) = rest.split_last()?;
    if kind == "who" && !among(verb, &BE) && !among(verb, &DO) {
        return Some(format!("{answer} {}", words[asking + 1..].join(" ")));
    }
    let counted = match between {
        [many, things @ ..] if among(many, &["many"]) => things,
        _ => &[],
    };
    // "10 days" already names the unit of "how many days of leave".
    let unit = counted.iter().skip_while(|word| answer.split(' ').any(|part| part == **word));
    let object = [answer].iter().chain(unit).copied().collect::<Vec<_>>().join(" ");
    let link = match (&*kind, between.first()) {
        _ if asking == 1 => format!("{} ", words[0].to_lowercase()),
        ("where", _) => "at ".into(),
        ("when", _) => "in ".into(),
        ("why", _) => "because of ".into(),
        ("how", Some(&"long")) => "for ".into(),
        ("how", None) => "by ".into(),
        _ => String::new(),
    };
    let participle = last.ends_with("ed") || among(last, &PARTICIPLES);
    let (rest, subject) = (rest.join(" "), subject.join(" "));
    Some(if among(verb, &DO) {
        let ending = if verb == "does" && !last.ends_with('s') { "s" } else { "" };
        format!("{rest}{ending} {link}{object}")
    } else if among(verb, &BE) && !participle {
        format!("{rest} {verb} {answer}")
    } else if let Some(subject) = subject.strip_suffix(" be") {
        format!("{subject} {verb} be {last} {link}{object}")
    } else if let Some((who, act)) =
        rest.split_once(' ').filter(|(who, _)| among(who, &["i", "we", "you"]))
    {
        format!("{who} {verb} {act} {link}{object}")
    } else {
        format!("{subject} {verb} {last} {link}{object}")
    })
}

/// For a question that opens with its verb, and so can be answered with yes or no.
fn decided(words: &[&str], answer: &str) -> Option<String> {
    let (verb, rest) = words.split_first().filter(|(_, rest)| rest.len() > 1)?;
    if !among(verb, &BE) {
        let helps = among(verb, &DO) || among(verb, &MODAL);
        return helps.then(|| format!("the answer to “{}?” is {answer}", words.join(" ")));
    }
    let article = rest.iter().rposition(|word| among(word, &["a", "an"])).filter(|&at| at > 0);
    let (subject, quality) = rest.split_at(article.unwrap_or(rest.len() - 1));
    let (subject, verb, quality) = (subject.join(" "), verb.to_lowercase(), quality.join(" "));
    Some(match &*answer.to_lowercase() {
        "yes" => format!("{answer}, {subject} {verb} {quality}"),
        "no" => format!("{answer}, {subject} {verb} not {quality}"),
        _ => format!("{subject} {verb} {answer}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_questions_become_statements() {
        for (question, answer, expected) in [
            ("What is the notice period?", "9 weeks", "the notice period is 9 weeks"),
            ("How long are logs kept?", "a day", "logs are kept for a day"),
            ("who signs the order", "the buyer", "the buyer signs the order"),
            ("Who can stop a release?", "nobody", "nobody can stop a release"),
            ("How many days of leave do staff get?", "9 days", "staff get 9 days of leave"),
            ("How many users can one seat hold?", "4", "one seat can hold 4 users"),
            ("On which day does the club meet?", "Monday", "the club meets on Monday"),
            ("How often must keys be rotated?", "daily", "keys must be rotated daily"),
            ("Where should I send a bill?", "the desk", "I should send a bill at the desk"),
            ("Is parking free?", "no", "no, parking is not free"),
            ("Is remote work a good idea?", "a mistake", "remote work is a mistake"),
            ("Can I park here?", "no", "the answer to “Can I park here?” is no"),
            ("notice period", "9 weeks", "as for notice period, it is 9 weeks"),
        ] {
            assert_eq!(clause(question, answer), expected);
        }
    }

    #[test]
    fn any_words_give_a_clause_that_holds_the_answer() {
        let words = ["who", "What", "is", "does", "can", "many", "how", "be", "é", "?", "kept"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let pick = (0..random.usize(0..6)).map(|_| words[random.usize(..words.len())]);
            let question = pick.collect::<Vec<_>>().join(" ");
            assert!(clause(&question, "42").contains("42"), "{question}");
        }
    }
}
