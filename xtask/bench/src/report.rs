//! The tables.

use comfy_table::{CellAlignment, Table, presets};
use itertools::Itertools;

use crate::cell::{Job, Suite};
use crate::measure::Outcome;

/// A cell below this ratio counts as a loss.
const LEVEL: f64 = 0.95;

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms = values.map(f64::ln).collect_vec();
    (!logarithms.is_empty())
        .then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

fn print_table(title: &str, header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    if table.is_empty() {
        return;
    }
    table
        .column_iter_mut()
        .skip(1)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    println!("{title}\n\n{table}\n");
}

fn print_cells<'a, J: Job + 'a>(title: &str, outcomes: impl Iterator<Item = &'a Outcome<J>>) {
    let rows = outcomes.map(|Outcome { cell, ours, peers, limit, ratio, .. }| {
        vec![
            cell.to_string(),
            format!("{:.1}", ours.ns_per_call),
            format!("{:.1}", (cell.len * cell.sources) as f64 / ours.ns_per_call),
            peers[0].name.clone(),
            format!("{:.1}", peers[0].ns_per_call),
            limit.as_ref().map_or(String::new(), |limit| format!("{:.1}", limit.ns_per_call)),
            format!("{ratio:.2}"),
        ]
    });
    print_table(
        title,
        ["cell", "ns", "GB/s", "best peer", "its ns", "read-only ns", "ratio"]
            .map(String::from)
            .into(),
        rows,
    );
}

/// `outcomes` must be in the order of their cells.
pub fn print<J: Job>(outcomes: &[Outcome<J>]) {
    print_cells("Every cell. GB/s counts source bytes: length times sources.", outcomes.iter());

    let unguarded = outcomes.iter().filter(|it| it.cell.suite.is_survey());
    print_cells(
        "The five worst without a guard.",
        unguarded.sorted_by(|a, b| a.ratio.total_cmp(&b.ratio)).take(5),
    );

    let names = outcomes.iter().map(|it| J::row(&it.cell)).unique();
    let rows = names.map(|name| {
        let suite = outcomes.iter().filter(|it| J::row(&it.cell) == name).collect_vec();
        let mean =
            |job| geometric_mean(suite.iter().filter(|it| it.cell.job == job).map(|it| it.ratio));
        let level = suite.iter().filter(|it| it.ratio >= LEVEL).count();
        let of_limit = suite
            .iter()
            .filter_map(|it| Some(it.limit.as_ref()?.ns_per_call / it.ours.ns_per_call));
        let times =
            |ratio: Option<f64>| ratio.map_or(String::new(), |ratio| format!("{ratio:.3}x"));

        let mut row = vec![name];
        row.push(suite.iter().map(|it| it.ran).unique().join(", "));
        row.extend(J::iter().map(mean).map(times));
        row.push(format!(
            "{level}/{} ({:.1}%)",
            suite.len(),
            100.0 * level as f64 / suite.len() as f64
        ));
        row.push(times(suite.iter().map(|it| it.ratio).reduce(f64::min)));
        row.push(times(geometric_mean(of_limit)));
        row
    });
    let mut header = vec!["suite".to_owned(), "template".to_owned()];
    header.extend(J::iter().map(|job| job.to_string()));
    header.extend(["cells at 0.95x", "worst", "of read-only"].map(String::from));
    print_table("Speed against the best peer in each cell, as geometric means.", header, rows);
}
