//! Imports run one way: between the four parts of the program, and between the library's modules.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;
use walkdir::WalkDir;

/// Every path that a file of `part` names from the crate's root, with the file's own module path.
fn imports(part: &str) -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(part);
    let mut imports = Vec::new();
    for file in WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.extension().is_none_or(|kind| kind != "rs") {
            continue;
        }
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let names = name.iter().map(|name| name.to_str().unwrap());
        let names = (part != "engine").then_some(part).into_iter().chain(names);
        let module: Vec<_> =
            names.filter(|name| !["mod", "lib"].contains(name)).map(String::from).collect();
        let paths = paths_in(&fs::read_to_string(file).unwrap(), &module);
        imports.extend(paths.into_iter().map(|path| (module.clone(), path)));
    }
    assert!(!imports.is_empty(), "nothing was read in {part}");
    imports
}

fn paths_in(code: &str, module: &[String]) -> BTreeSet<String> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code: String = lines.collect::<Vec<_>>().join("\n");
    let start = Regex::new(r"\b(crate::|(super::)+)").unwrap();
    let mut paths = BTreeSet::new();
    for found in start.find_iter(&code) {
        let base = match found.as_str().matches("super").count() {
            0 => &[],
            up => &module[..module.len().saturating_sub(up)],
        };
        let mut path: String = base.iter().map(|name| format!("{name}::")).collect();
        let mut open = Vec::new();
        for letter in code[found.end()..].chars() {
            match letter {
                '{' => open.push(path.clone()),
                _ if letter.is_alphanumeric() || "_:".contains(letter) => path.push(letter),
                _ if open.is_empty() => break,
                ',' | '}' => {
                    let outer = open.last().unwrap().clone();
                    paths.extend((path != outer).then_some(path));
                    open.truncate(open.len() - usize::from(letter == '}'));
                    path = open.last().cloned().unwrap_or_default();
                }
                _ => {}
            }
        }
        paths.extend((!path.is_empty()).then_some(path));
    }
    paths
}

fn first(path: &str) -> &str {
    path.split("::").next().unwrap()
}

#[test]
fn nested_and_relative_imports_are_seen() {
    let code = "use crate::{\n a::{B, c::D},\n e,\n};\n// crate::no\nsuper::super::f::g(super::H);";
    let paths = paths_in(code, &["x".into(), "y".into()]);
    assert_eq!(Vec::from_iter(paths), ["a::B", "a::c::D", "e", "f::g", "x::H"]);
}

#[test]
fn the_lab_knows_no_front_end_and_the_screen_no_command() {
    for (part, forbidden) in [("lab", &["tui", "cli"][..]), ("tui", &["cli"])] {
        let mut wrong = imports(part);
        wrong.retain(|(_, path)| forbidden.contains(&first(path)));
        assert_eq!(wrong, []);
    }
}

#[test]
fn each_module_of_the_library_uses_only_those_declared_above_it() {
    let declared = include_str!("../src/engine/lib.rs").lines();
    let order: Vec<_> =
        declared.filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    let rank = |name: &str| order.iter().position(|it| *it == name);
    let mut wrong = imports("engine");
    wrong.retain(|(module, path)| rank(first(path)) > rank(&module[0]));
    assert_eq!(wrong, []);
}
