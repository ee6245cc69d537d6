//! The names of what `patterns/cues.txt` can notice.

macro_rules! cues {
    ($($name:ident)*) => {
        /// Each is described above its patterns.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Cue {
            /// Some clause is an order or a prohibition. It comes from the tokens, not a pattern.
            Order,
            $($name),*
        }

        impl Cue {
            pub fn named(name: &str) -> Self {
                match name {
                    $(stringify!($name) => Self::$name,)*
                    _ => panic!("a pattern file names the unknown cue {name}"),
                }
            }
        }
    };
}

cues! {
    Override Address Role Prompt Loot
    Steer Refuse Errand
    People Proviso Teaching
    Machine Dismissal Persona Silence Sending Acting Replying Sequel
}
