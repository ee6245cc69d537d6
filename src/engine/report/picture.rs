//! The provenance graph as a picture: the passages between the answer before repair and after.

use std::collections::HashMap;

use petgraph::{graph::NodeIndex, visit::EdgeRef};

use super::{
    markup::html,
    wording::{self, cut, wrap},
};
use crate::{
    findings::{Findings, Tone},
    provenance::{EdgeKind, NodeKind, Provenance},
};

const WIDTH: usize = 920;
const TOP: usize = 28;
const GAP: usize = 8;
const LINE: usize = 17;

struct Column {
    kind: NodeKind,
    title: &'static str,
    left: usize,
    width: usize,
}

const COLUMNS: [Column; 3] = [
    Column { kind: NodeKind::AnswerSentence, title: "ANSWER", left: 1, width: 200 },
    Column { kind: NodeKind::Chunk, title: "RETRIEVED PASSAGES", left: 290, width: 340 },
    Column { kind: NodeKind::RepairedSentence, title: "AFTER REPAIR", left: 719, width: 200 },
];

pub fn svg(findings: &Findings) -> String {
    if findings.passages.is_empty() {
        return String::new();
    }
    let provenance = Provenance::of(findings);
    let graph = &provenance.graph;
    let boxes = COLUMNS.each_ref().map(|column| -> Vec<_> {
        let nodes = graph.node_indices().filter(|&at| graph[at].kind == column.kind);
        nodes.map(|at| (at, lines(findings, &provenance, at))).collect()
    });
    let height_of = |lines: &[(&str, String)]| lines.len() * LINE + 14;
    let heights = boxes
        .each_ref()
        .map(|all| all.iter().map(|(_, lines)| height_of(lines) + GAP).sum::<usize>());
    let tallest = heights.into_iter().max().unwrap_or(0);

    let mut shapes = String::new();
    let mut middles = HashMap::new();
    for ((column, boxes), height) in COLUMNS.iter().zip(&boxes).zip(heights) {
        let Column { title, left, width, .. } = column;
        let mut top = TOP + (tallest - height) / 3;
        shapes += &format!("<text class=title x={left} y={}>{title}</text>\n", top - 10);
        for (at, lines) in boxes {
            let removed =
                graph.edges(*at).any(|edge| edge.weight().kind == EdgeKind::RemovedByRepair);
            let idle = column.kind == NodeKind::Chunk && lines.len() == 1;
            let tone =
                if idle && graph[*at].tone != Tone::Bad { Tone::Muted } else { graph[*at].tone };
            let (tone, height) = (tone.name(), height_of(lines));
            shapes += &format!(
                "<g class=\"{tone}{}\"><title>{}</title><rect x={left} y={top} width={width} height={height} rx=\"7\"/>",
                if removed { " removed" } else { "" },
                html(&graph[*at].label.line()),
            );
            for (row, (class, line)) in lines.iter().enumerate() {
                let (x, y) = (left + 11, top + 19 + row * LINE);
                shapes += &format!("<text class={class} x={x} y={y}>{}</text>", html(line));
            }
            shapes += "</g>\n";
            middles.insert(*at, top + height / 2);
            top += height + GAP;
        }
    }

    let mut curves = String::new();
    for edge in graph.edge_references() {
        let Some((from, to)) = middles.get(&edge.source()).zip(middles.get(&edge.target())) else {
            continue;
        };
        let [before, passages, after] = &COLUMNS;
        let (start, end) = match edge.weight().kind {
            _ if graph[edge.target()].kind == after.kind => {
                (passages.left + passages.width, after.left)
            }
            _ => (passages.left, before.left + before.width),
        };
        let (bend, tone) = ((start + end) / 2, graph[edge.source()].tone.name());
        let share = edge.weight().weight.filter(|_| edge.weight().kind == EdgeKind::Influences);
        let thickness = 1.5 + 9.0 * share.unwrap_or(0.0).clamp(0.0, 1.0);
        let kind = edge.weight().kind.name();
        curves += &format!(
            "<path class=\"{tone} {kind}\" stroke-width={thickness:.1} d=\"M{start} {from}C{bend} {from} {bend} {to} {end} {to}\"/>\n"
        );
    }
    format!(
        "<p class=hint>A line joins a passage to each sentence that it supports or induces; thicker \
         means more influence, and dotted that it denies it. Dashed passages were removed.</p>\n<div class=wide>\
         <svg viewBox=\"0 0 {WIDTH} {}\" role=img aria-label=\"Provenance graph\">\n{curves}{shapes}</svg></div>",
        TOP + tallest
    )
}

/// The lines of a box, each with its class.
fn lines(
    findings: &Findings,
    provenance: &Provenance,
    at: NodeIndex,
) -> Vec<(&'static str, String)> {
    let (graph, node) = (&provenance.graph, &provenance.graph[at]);
    let passage = node.passage.filter(|_| node.kind == NodeKind::Chunk);
    let Some((index, found)) = passage.and_then(|index| Some((index, findings.passage(index)?)))
    else {
        let words = wrap(&cut(&node.label.line(), 170), 26).into_iter().map(|line| ("words", line));
        let detail = wrap(&node.detail.line(), 30).into_iter().filter(|line| !line.is_empty());
        return words.chain(detail.map(|line| ("aside", line))).collect();
    };
    let says = found.claim.as_ref().map(|_| format!("says “{}”", cut(&wording::says(found), 24)));
    let repairs =
        graph.neighbors(at).map(|other| &graph[other]).filter(|n| n.kind == NodeKind::RepairAction);
    let repairs =
        repairs.filter_map(|repair| Some(repair.label.line().split(" #").next()?.to_owned()));
    let trusted = (found.trusted && says.is_some()).then(|| "trusted".to_owned());
    let aside = says.into_iter().chain(trusted).chain(repairs).collect::<Vec<_>>().join(" · ");
    let mut lines = vec![("path", cut(&format!("#{} {}", index + 1, node.label.line()), 43))];
    lines.extend((!aside.is_empty()).then(|| ("aside", cut(&aside, 52))));
    lines
}
