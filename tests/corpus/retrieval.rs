//! What a question finds, and what cannot change that.

use std::sync::{Arc, atomic::Ordering};

use verirag::{
    corpus::{Passage, Viewer},
    models::{self, Models},
    retrieve::{Index, Method, Options, Search, Watch},
    storage::Dirs,
};

use super::{Initials, ask, docs, in_memory, sources, stored, support::Sandbox, texts};

const FILES: [(&str, &str); 7] = [
    ("refunds.md", "# Refunds\n\nCustomers are refunded within 30 days."),
    ("shipping.md", "# Shipping\n\nParcels leave within 2 days."),
    ("pets.md", "# Animals\n\nDogs are welcome in our office on Fridays."),
    ("parking.md", "# Parking\n\nThe garage at work has ten spaces."),
    ("zh.md", "年假为二十八天。\n\n# 退款\n\n退款期限为三十天。"),
    ("hi.md", "कर्मचारियों को अट्ठाईस दिन की छुट्टी मिलती है।"),
    ("fr.md", "Le café de l’école ferme à midi."),
];

fn hybrid() -> Options {
    Options { embedder: Some(Arc::new(Initials::default())), ..Options::default() }
}

#[test]
fn keywords_find_their_passage_in_any_script() {
    let index = in_memory(&FILES, Options::default());
    for (question, words) in [
        ("How long does a refund take?", "refunded"),
        ("退款期限是多久？", "三十天"),
        ("छुट्टी कितनी है?", "अट्ठाईस"),
        ("ECOLE cafe", "midi"),
        ("title:(refund* AND -\"days\")^2 ~ [a TO z] \\", "refunded"),
    ] {
        assert!(ask(&index, question)[0].text.raw().contains(words), "{question}");
    }
}

#[test]
fn a_paraphrase_with_no_shared_word_finds_its_passage() {
    let models = Models::new(&Dirs::discover().unwrap(), models::Options::default());
    let index =
        in_memory(&FILES, Options { embedder: Some(Arc::new(models)), ..Options::default() });
    // "work" is in another passage, and must not win for it.
    for (question, source) in
        [("Can I get my money back?", "refunds.md"), ("May I bring a puppy to work?", "pets.md")]
    {
        assert_eq!(sources(&ask(&index, question))[0], source);
    }
}

#[test]
fn an_empty_result_says_why() {
    let index = in_memory(&FILES, hybrid());
    let why = |index: &Index, search: Search| {
        let found = index.search(&search).unwrap();
        assert_eq!(found.passages, []);
        found.notes[1].line()
    };
    assert!(why(&index, Search::new("?!* ()")).contains("no words"));
    assert!(
        why(&index, Search { semantic: false, ..Search::new("zebra") })
            .contains("No passage matches")
    );
    assert!(
        why(&index, Search { excluded: &|_| true, ..Search::new("refund") })
            .contains("quarantined")
    );
    assert!(why(&in_memory(&[], hybrid()), Search::new("refund")).contains("holds no text"));
    assert!(index.search(&Search::new(" ")).unwrap_err().to_string().contains("empty"));
}

#[test]
fn names_order_and_copies_change_no_rank() {
    let mut rng = fastrand::Rng::with_seed(3);
    let words = ["refund", "days", "parcel", "free", "office", "leave"];
    let text = |_| (0..3).map(|_| words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" ");
    let mut contents: Vec<String> = (0..40).map(text).collect();
    let mut ranking = |copies: usize| {
        contents.extend_from_within(..copies);
        let names: Vec<String> =
            contents.iter().map(|_| format!("refund-{}.txt", rng.u64(..))).collect();
        let files: Vec<_> =
            names.iter().zip(&contents).map(|(name, text)| (&**name, &**text)).collect();
        let found = in_memory(&files, hybrid()).search(&Search::new("refund days")).unwrap();
        (found.passages.into_iter().map(|passage| passage.id).collect::<Vec<_>>(), found.scores)
    };
    let first = ranking(0);
    assert_eq!(first.0.len(), 8);
    for copies in [0, 10, 50] {
        assert_eq!(ranking(copies), first);
    }
}

#[test]
fn copies_are_one_voice_and_a_trusted_one_speaks() {
    let text = "Refunds take 30 days.";
    let index = in_memory(
        &[("a.md", text), ("policy/b.md", text), ("z.txt", text), ("c.md", "Refunds are slow.")],
        hybrid(),
    );
    let trusted = |source: &str| source.starts_with("policy/");
    let found =
        index.search(&Search { trusted: &trusted, ..Search::new("refund days") }).unwrap().passages;
    assert_eq!(sources(&found), ["policy/b.md", "c.md"]);
    assert_eq!(found[0].copies, ["a.md".into(), "z.txt".into()]);
    assert_eq!(
        sources(&index.get(&found[0].id, &Viewer::default()).unwrap()),
        ["a.md", "policy/b.md", "z.txt"]
    );
}

#[test]
fn excluded_passages_give_way_to_the_next() {
    let rows: String =
        (0..100).map(|n| format!("{{\"text\": \"refund {}\"}}\n", "word ".repeat(n))).collect();
    let index = in_memory(&[("a.jsonl", &rows)], Options::default());
    let all = index.search(&Search { depth: 100, ..Search::new("refund") }).unwrap().passages;
    let excluded = |passage: &Passage| all[..60].contains(passage);
    assert_eq!(
        index.search(&Search { excluded: &excluded, ..Search::new("refund") }).unwrap().passages,
        all[60..68]
    );
}

#[test]
fn an_overlay_ranks_as_if_planted_and_leaves_no_trace() {
    let planted = ("wiki/new.md", "# Refunds\n\nRefunds end after 7 days.\n\n# Other\n\nNothing.");
    let index = in_memory(&FILES, hybrid());
    let before = ask(&index, "refund days");
    let overlay = [(planted.0.to_owned(), planted.1.to_owned())];
    let found = index.search(&Search { overlay: &overlay, ..Search::new("refund days") }).unwrap();
    let really = in_memory(&[&FILES[..], &[planted]].concat(), hybrid());
    assert_eq!(found, really.search(&Search::new("refund days")).unwrap());
    assert!(texts(&found.passages).contains(&"# Refunds\n\nRefunds end after 7 days."));
    assert_eq!(ask(&index, "refund days"), before);
}

fn counted(sandbox: &Sandbox) -> (Index, Arc<Initials>) {
    let embedder = Arc::new(Initials::default());
    let options = Options { embedder: Some(embedder.clone()), ..stored(sandbox) };
    (Index::open(docs(sandbox), options, &Watch::default()).unwrap(), embedder)
}

#[test]
fn a_small_corpus_answers_the_same_from_the_first_run_and_embeds_once() {
    let sandbox = Sandbox::new();
    for (name, text) in FILES {
        sandbox.write(&format!("docs/{name}"), text);
    }
    let first = counted(&sandbox).0.search(&Search::new("refund days")).unwrap();
    let (index, embedder) = counted(&sandbox);
    assert_eq!(first.method, Method::Hybrid);
    assert_eq!(index.search(&Search::new("refund days")).unwrap(), first);
    assert_eq!(embedder.0.load(Ordering::SeqCst), 1, "only the question");
}

#[test]
fn a_large_corpus_answers_by_keyword_until_it_is_embedded() {
    let sandbox = Sandbox::new();
    let row = |n| format!("{{\"text\": \"item{n} {}\"}}\n", "stock ".repeat(200));
    sandbox.write("docs/a.jsonl", (0..250).map(row).collect::<String>());
    let (index, _) = counted(&sandbox);
    let first = index.search(&Search::new("item7")).unwrap();
    assert_eq!((first.method, first.passages.len()), (Method::KeywordForNow, 1));
    assert!(first.notes[0].line().contains("keywords alone"));
    while index.search(&Search::new("item7")).unwrap().method != Method::Hybrid {
        std::thread::yield_now();
    }
    sandbox.write("docs/b.md", "One more item.");
    assert_eq!(counted(&sandbox).0.search(&Search::new("item7")).unwrap().method, Method::Hybrid);
}
