//! However a file was saved, it gives the same passages.

use verirag::corpus::{AccessRules, Passage};

use super::{docs, load, sources, support::Sandbox, texts};

const FILES: [(&str, &str); 5] = [
    ("a.txt", "The café’s menu costs 5 €.\n\nCrème brûlée is served à la carte.\n"),
    (
        "a.md",
        "---\ntitle: Café\nreaders: [ana]\n---\n# Menu\n\nThe café’s crème brûlée costs 5 €.\n",
    ),
    ("a.jsonl", "{\"text\": \"The café’s crème brûlée.\"}\n{\"text\": \"It costs 5 €.\"}\n"),
    ("a.csv", "dish,note\ncrème brûlée,\"The café’s own,\nfor 5 €\"\ntea,hot\n"),
    ("a.html", "<h1>Menu</h1>\n<p>The café’s crème\nbrûlée costs 5 €.</p>\n"),
];

#[test]
fn windows_encodings_line_ends_and_capitals_change_nothing() {
    for (name, text) in FILES {
        let clean = load(name, text).passages();
        assert!(texts(&clean).concat().contains("café’s"));
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{FEFF}{windows}");
        let variants: [Vec<u8>; 5] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            encoding_rs::WINDOWS_1252.encode(&windows).0.into(),
            text.replace('\n', "\r").into(),
        ];
        for (number, bytes) in variants.into_iter().enumerate() {
            let passages = load(&name.to_uppercase(), bytes).passages().into_iter();
            let renamed: Vec<_> =
                passages.map(|passage| Passage { source: name.into(), ..passage }).collect();
            assert_eq!(renamed, clean, "{name}, variant {number}");
        }
    }
}

#[test]
fn spreadsheet_habits_change_no_row() {
    let expected = ["plan: Basic\nprice: 5,50\nseats: 1", "plan: Team\nprice: 20\nseats: 9"];
    for table in [
        "plan,price,seats\nBasic,\"5,50\",1\nTeam,20,9",
        "plan;price;seats\nBasic;5,50;1\nTeam;20;9\n",
        "Details,Values,\nplan,price,seats\nBasic,\"5,50\",1\nTeam,20,9",
        "sep=;\nplan;price;seats\nBasic;5,50;1\nTeam;20;9\n",
        "plan\tprice\tseats\nBasic\t5,50\t1\nTeam\t20\t9\n",
        "Price list,,\n,,\nplan,price,seats\nBasic,\"5,50\",1\n,,\n\nTeam,20,9\n,,\n",
        "Prices, as of May\n\nplan, price, seats,\nBasic,\"5,50\", 1,\nTeam, 20, 9,\n",
    ] {
        assert_eq!(texts(&load("a.csv", table).passages()), expected, "{table}");
    }
}

#[cfg(unix)]
#[test]
fn links_lead_nowhere_and_odd_files_stop_nothing() {
    use std::os::unix::{fs::symlink, net::UnixListener};

    let sandbox = Sandbox::new();
    let outside = sandbox.write("private/secret.md", "Outside.");
    let inside = sandbox.write("docs/in side/a\x1b[2J.md", "Inside.");
    sandbox.write("docs/.git/notes.md", "History.");
    sandbox.write("docs/.draft.md", "Draft.");
    let folder = sandbox.root().join("docs");
    symlink(&outside, folder.join("file.md")).unwrap();
    symlink(outside.parent().unwrap(), folder.join("folder")).unwrap();
    symlink(inside, folder.join("near.md")).unwrap();
    let _socket = UnixListener::bind(folder.join("socket.md")).unwrap();

    let loaded = docs(&sandbox).load(&AccessRules::default());
    assert_eq!(sources(&loaded.passages()), ["in side/a\x1b[2J.md"]);
    let skipped: Vec<&str> = loaded.skipped.iter().map(|skipped| skipped.source.raw()).collect();
    assert_eq!(skipped, [".draft.md", "file.md", "folder", "near.md", "socket.md"]);
}
