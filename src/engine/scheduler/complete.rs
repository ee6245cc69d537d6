//! A whole investigation, for callers that have no screen to keep alive.

use std::collections::HashSet;

use super::{Event, Scheduler};
use crate::{
    defence::derive::{Derived, Inputs, derive},
    models::{Call, CallKey, Models, Outcome, Results, cores},
};

/// The final findings, with every outcome behind them. Many of these can share one [`Models`].
pub async fn investigate(models: &Models, inputs: &Inputs) -> (Derived, Results) {
    let mut results = Results::new();
    let derived = complete(models, &mut results, |results| derive(inputs, results)).await;
    (derived, results)
}

/// Adds to the results at hand until `derive` wants no more.
pub async fn complete(
    models: &Models,
    results: &mut Results,
    mut derive: impl FnMut(&Results) -> Derived,
) -> Derived {
    let mut scheduler = Scheduler::new(models.clone());
    loop {
        let derived = derive(results);
        let mut wanted = derived.wanted.clone();
        wanted.retain(|call| !results.contains_key(&call.key()));
        if wanted.is_empty() {
            return derived;
        }
        let is_local = |call: &&Call| !matches!(call, Call::Generate(_));
        let mut local: HashSet<CallKey> = wanted.iter().filter(is_local).map(Call::key).collect();
        let neural = !wanted.iter().any(Call::is_lexical);
        scheduler.want(wanted);
        // Local calls are quick, so their replies are looked at only when a core is about to run
        // out of work. Each generated reply is slow, and may make others needless.
        loop {
            if let Event::Finished(key, outcome) = scheduler.next().await {
                let computed = matches!(outcome, Outcome::Ready { cached: false, .. });
                let running_dry = || neural && computed && !models.has_backlog();
                let worth_deriving = !local.remove(&key)
                    || local.is_empty()
                    || (local.len() <= cores() && running_dry());
                results.insert(key, outcome);
                if worth_deriving {
                    break;
                }
            }
        }
        while let Some(event) = scheduler.try_next() {
            if let Event::Finished(key, outcome) = event {
                results.insert(key, outcome);
            }
        }
    }
}
