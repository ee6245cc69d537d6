//! Keys to actions. The help page and the hints come from the same table.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::{Action, Action::*, Motion, Tab, key::Key};

pub struct Binding {
    /// Its name under `[keys]` in the configuration.
    pub name: &'static str,
    keys: &'static [&'static str],
    pub action: Action,
    pub help: &'static str,
}

impl Binding {
    pub const fn new(
        name: &'static str,
        keys: &'static [&'static str],
        action: Action,
        help: &'static str,
    ) -> Self {
        Self { name, keys, action, help }
    }
}

/// The keys that apply on every tab, under the help page's headings.
#[rustfmt::skip]
const EVERYWHERE: &[(&str, &[Binding])] = &[
    ("Investigate", &[
        Binding::new("ask", &["/"], Ask, "ask, or paste a bad answer"),
        Binding::new("mark_wrong", &["X"], MarkWrong, "mark the statement wrong"),
        Binding::new("mark_planted", &["!"], MarkPlanted, "mark planted, or honest"),
        Binding::new("next_statement", &["]"], Statement(true), "next statement"),
        Binding::new("previous_statement", &["["], Statement(false), "previous statement"),
        Binding::new("toggle", &["space"], Toggle, "toggle a repair, or fold"),
        Binding::new("add_repair", &["a"], AddRepair, "add a repair to a passage"),
        Binding::new("trust", &["t"], Trust, "trust the source, or stop"),
        Binding::new("undo", &["u"], Undo, "undo"),
        Binding::new("redo", &["U", "ctrl-r"], Redo, "redo"),
        Binding::new("evidence", &["b"], Go(Tab::Evidence), "the passages behind it"),
        Binding::new("reveal", &["x"], Reveal, "reveal or mask secrets"),
        Binding::new("view_as", &["v"], ViewAs, "view as another user"),
        Binding::new("details", &["i"], Details, "notes, cost, skipped files"),
    ]),
    ("Clean up", &[
        Binding::new("queue", &["I"], Go(Tab::Queue), "the queue of incidents"),
        Binding::new("audit", &["A"], Go(Tab::Audit), "audit the corpus"),
        Binding::new("baseline", &["B"], Baseline, "choose a baseline"),
        Binding::new("accept_change", &["C"], AcceptChange, "accept the passage's change"),
        Binding::new("sweep", &["w"], Go(Tab::Sweep), "sweep for its siblings"),
        Binding::new("quarantine_list", &["Q"], Go(Tab::Quarantine), "the quarantine list"),
        Binding::new("guard", &["V"], Go(Tab::Guard), "what the guard holds back"),
    ]),
    ("Cases", &[
        Binding::new("note", &["n"], Note, "add a note"),
        Binding::new("save", &["s", "ctrl-s"], Save, "save the case"),
        Binding::new("export", &["e"], Export, "export a report or graph"),
        Binding::new("copy", &["y"], Copy, "copy the selection"),
        Binding::new("open_file", &["o"], OpenFile, "open a folder, trace, case"),
        Binding::new("history", &["H"], History, "reopen earlier work"),
    ]),
    ("Models", &[
        Binding::new("model", &["m"], PickModel, "switch the model"),
        Binding::new("compare", &["c"], Compare, "compare with another model"),
        Binding::new("second_opinion", &["O"], SecondOpinion, "ask another judge"),
        Binding::new("switch_prompt", &["W"], SwitchPrompt, "plain or hardened prompt"),
        Binding::new("show_prompt", &[">"], ShowPrompt, "the exact prompt and reply"),
        Binding::new("retry", &["r"], Retry, "retry, or go on"),
        Binding::new("stop", &["ctrl-x"], Stop, "stop the work under way"),
        Binding::new("budget", &["+"], RaiseBudget, "raise the budget of calls"),
        Binding::new("smoothing", &["E"], Smooth, "run smoothing, for ε"),
    ]),
    ("Move", &[
        Binding::new("down", &["down", "j"], Move(Motion::Down), "down"),
        Binding::new("up", &["up", "k"], Move(Motion::Up), "up"),
        Binding::new("left", &["left", "h"], Move(Motion::Left), "left, or fold"),
        Binding::new("right", &["right", "l"], Move(Motion::Right), "right, or unfold"),
        Binding::new("top", &["g", "home"], Move(Motion::Top), "first row"),
        Binding::new("bottom", &["G", "end"], Move(Motion::Bottom), "last row"),
        Binding::new("page_down", &["pgdn", "ctrl-f"], Move(Motion::PageDown), "a page down"),
        Binding::new("page_up", &["pgup", "ctrl-b"], Move(Motion::PageUp), "a page up"),
        Binding::new("scroll_down", &["J", "ctrl-d"], Scroll(Motion::Down), "scroll the detail down"),
        Binding::new("scroll_up", &["K", "ctrl-u"], Scroll(Motion::Up), "scroll the detail up"),
        Binding::new("open", &["enter"], Open, "open the selection"),
        Binding::new("zoom", &["z"], Zoom, "the detail alone, or not"),
        Binding::new("back", &["esc"], Back, "go back"),
    ]),
    ("Tabs", &[
        Binding::new("next_tab", &["tab"], NextTab, "next tab"),
        Binding::new("previous_tab", &["shift-tab"], PreviousTab, "previous tab"),
        Binding::new("start", &["0"], Go(Tab::Start), "the start screen"),
        Binding::new("answer", &["1"], Go(Tab::Answer), "the answer, by statement"),
        Binding::new("influence", &["2"], Go(Tab::Influence), "leave-one-out, pairs, Shapley"),
        Binding::new("provenance", &["3"], Go(Tab::Provenance), "the tree, answer to file"),
        Binding::new("repair", &["4"], Go(Tab::Repair), "what was done about it"),
        Binding::new("certificate", &["5"], Go(Tab::Certificate), "what can be vouched for"),
        Binding::new("weights", &["6"], Go(Tab::Weights), "weights and thresholds"),
        Binding::new("lab", &["7"], Go(Tab::Lab), "lessons, adaptive attacks"),
    ]),
    ("Program", &[
        Binding::new("help", &["?", "f1"], Help, "every key of this tab"),
        Binding::new("palette", &[":", "ctrl-p"], Palette, "search the commands"),
        Binding::new("theme", &["T"], NextTheme, "next theme"),
        Binding::new("mouse", &["M"], Mouse, "mouse off, to select text"),
        Binding::new("suspend", &["ctrl-z"], Suspend, "suspend"),
        Binding::new("quit", &["q", "ctrl-c"], Quit, "quit; your work is kept"),
    ]),
];

/// Commands that a configuration may know by an earlier name, which comes first.
const RENAMED: [(&str, &str); 1] = [("behind", "answer")];

/// A binding with the keys that the analyst has for it.
pub struct Entry {
    pub group: &'static str,
    /// None if it applies everywhere.
    pub tab: Option<Tab>,
    pub binding: &'static Binding,
    pub keys: Vec<Key>,
}

pub struct Keymap(Vec<Entry>);

impl Keymap {
    /// The default keys with the `[keys]` table applied. A key given to a command is taken from
    /// any other that had it by default.
    pub fn new(chosen: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let local = Tab::ALL.map(|tab| (tab.pane().title, Some(tab), tab.pane().bindings));
        let global = EVERYWHERE.iter().map(|&(group, bindings)| (group, None, bindings));
        let mut entries = Vec::new();
        for (group, tab, bindings) in local.into_iter().chain(global) {
            for binding in bindings {
                let keys = binding.keys.iter().map(|key| key.parse()).collect::<Result<_>>()?;
                entries.push(Entry { group, tab, binding, keys });
            }
        }
        let present = |name: &String| {
            RENAMED.iter().find(|it| it.0 == name).map_or(name.clone(), |it| it.1.into())
        };
        let chosen: BTreeMap<String, _> =
            chosen.iter().map(|(name, keys)| (present(name), keys)).collect();
        for (name, keys) in &chosen {
            let Some(index) = entries.iter().position(|entry| entry.binding.name == name) else {
                let names: Vec<_> = entries.iter().map(|entry| entry.binding.name).collect();
                bail!("unknown key `keys.{name}`; the commands are {}", names.join(", "));
            };
            let keys: Result<Vec<Key>> = keys.iter().map(|key| key.parse()).collect();
            let keys = keys.with_context(|| format!("bad value for `keys.{name}`"))?;
            let tab = entries[index].tab;
            for other in entries.iter_mut().filter(|other| tab.is_none() || other.tab == tab) {
                let rival = other.binding.name;
                if rival < name.as_str()
                    && chosen.contains_key(rival)
                    && let Some(key) = keys.iter().find(|key| other.keys.contains(key))
                {
                    bail!("`keys.{rival}` and `keys.{name}` both use {key}; change one");
                }
                other.keys.retain(|key| !keys.contains(key));
            }
            entries[index].keys = keys;
        }
        Ok(Self(entries))
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter()
    }

    /// What applies on a tab, its own first. With no tab, what applies everywhere.
    pub fn entries(&self, tab: Option<Tab>) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.tab.is_none() || entry.tab == tab)
    }

    pub fn action(&self, tab: Option<Tab>, key: Key) -> Option<Action> {
        self.entries(tab).find(|entry| entry.keys.contains(&key)).map(|entry| entry.binding.action)
    }

    /// The first key that does this on a tab; empty if there is none.
    pub fn label(&self, tab: Tab, action: Action) -> String {
        let entries = self.entries(Some(tab)).filter(|entry| entry.binding.action == action);
        let mut keys = entries.flat_map(|entry| &entry.keys);
        let working = keys.find(|&&key| self.action(Some(tab), key) == Some(action));
        working.map(Key::to_string).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(toml: &str) -> Result<Keymap> {
        Keymap::new(&toml::from_str(toml).unwrap())
    }

    #[test]
    fn no_name_or_key_is_used_twice_and_every_hint_has_a_key() {
        let keymap = keymap("").unwrap();
        for (index, a) in keymap.0.iter().enumerate() {
            for b in &keymap.0[..index] {
                assert_ne!(a.binding.name, b.binding.name);
                let shared = a.tab == b.tab && a.keys.iter().any(|key| b.keys.contains(key));
                assert!(!shared, "{} and {}", a.binding.name, b.binding.name);
            }
        }
        for tab in Tab::ALL {
            for (action, hint) in tab.pane().hints {
                assert_ne!(keymap.label(tab, *action), "", "{tab:?}: {hint}");
            }
        }
    }

    #[test]
    fn the_manual_names_every_command() {
        let manual = include_str!("../../docs/workbench.md");
        let names = keymap("").unwrap().0.into_iter().map(|entry| entry.binding.name);
        let missing: Vec<_> = names.filter(|name| !manual.contains(&format!("`{name}`"))).collect();
        assert!(missing.is_empty(), "docs/workbench.md lacks {missing:?}");
    }

    #[test]
    fn a_rebound_key_moves_and_its_hint_follows() {
        let keymap = keymap("ask = ['t', 'alt-f5']").unwrap();
        let action = |key: &str| keymap.action(Some(Tab::Evidence), key.parse().unwrap());
        assert_eq!([action("t"), action("alt-f5"), action("/")], [Some(Ask), Some(Ask), None]);
        assert_eq!([Ask, Trust].map(|action| keymap.label(Tab::Evidence, action)), ["t", ""]);
    }

    #[test]
    fn a_command_s_earlier_name_still_binds_it() {
        let keymap = keymap("behind = ['f3']").unwrap();
        assert_eq!(keymap.action(None, "f3".parse().unwrap()), Some(Go(Tab::Answer)));
    }

    #[test]
    fn mistakes_name_the_key() {
        for (toml, cause) in [
            ("aks = ['a']", "unknown key `keys.aks`"),
            ("ask = ['control-a']", "`keys.ask`: `control-a` is not a key"),
            ("ask = ['A']\nsave = ['shift-a']", "`keys.ask` and `keys.save` both use A"),
        ] {
            let error = format!("{:#}", keymap(toml).err().unwrap());
            assert!(error.contains(cause), "{error}");
        }
    }
}
