//! The README's chart.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use strum::IntoEnumIterator;

use crate::cell::{Job, Suite};
use crate::measure::Outcome;
use crate::report::geometric_mean;

/// Each one's label follows the name of the template that ran.
const SERIES: [(Suite, &str, RGBColor); 4] = [
    (Suite::Guard, "FPU guard included: 4 KiB, hot, 1-11 sources", RGBColor(0x00, 0x72, 0xB2)),
    (Suite::Enabled, "the same, after assume_all_cpus_enabled", RGBColor(0x56, 0xB4, 0xE9)),
    (Suite::AvxGuard, "guard included, against Linux-style AVX alone", RGBColor(0x00, 0x9E, 0x73)),
    (Suite::Grid, "no guard: 512 B-1 MiB, hot and cold, 1-32 sources", RGBColor(0xE6, 0x9F, 0x00)),
];

const BAR: f64 = 0.22;

pub fn draw(outcomes: &[Outcome], path: &Path) -> Result<()> {
    let mean = |suite, job| {
        geometric_mean(
            outcomes
                .iter()
                .filter(|it| (it.cell.suite, it.cell.job) == (suite, job))
                .map(|it| it.ratio),
        )
    };
    let all = SERIES.iter().flat_map(|series| Job::iter().filter_map(|job| mean(series.0, job)));
    let top = (all.fold(1.0, f64::max) * 1.5).ceil();

    let canvas = SVGBackend::new(path, (880, 460)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let font = |size| ("sans-serif", size).into_font();
    let mut chart = ChartBuilder::on(&canvas)
        .caption(
            "raid-xor against the best of ISA-L, rusty_erasure and Linux-style loops",
            font(21),
        )
        .margin(12)
        .x_label_area_size(30)
        .y_label_area_size(56)
        .build_cartesian_2d(-0.5..3.5, 0.0..top)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .label_style(font(18))
        .x_labels(4)
        .x_label_formatter(&|&x| {
            Job::iter().nth(x as usize).map_or(String::new(), |job| job.to_string())
        })
        .y_labels(top as usize + 1)
        .y_label_formatter(&|y| format!("{y}x"))
        .y_desc("speed-up (geometric mean)")
        .draw()?;

    for (place, (suite, label, colour)) in [-1.5, -0.5, 0.5, 1.5].into_iter().zip(SERIES) {
        let Some(Outcome { ran, .. }) = outcomes.iter().find(|it| it.cell.suite == suite) else {
            continue;
        };
        let bars = (0..)
            .zip(Job::iter())
            .filter_map(|(x, job)| Some((f64::from(x) + place * BAR, mean(suite, job)?)));
        let half = BAR / 2.0 - 0.01;
        chart
            .draw_series(
                bars.clone().map(|(x, y)| {
                    Rectangle::new([(x - half, 0.0), (x + half, y)], colour.filled())
                }),
            )?
            .label(format!("{ran}, {label}"))
            .legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 14, y + 6)], colour.filled()));
        let above = font(16).color(&BLACK).pos(Pos::new(HPos::Center, VPos::Bottom));
        chart.draw_series(
            bars.map(|(x, y)| Text::new(format!("{y:.2}x"), (x, y + 0.06), above.clone())),
        )?;
    }
    chart.draw_series([PathElement::new([(-0.5, 1.0), (3.5, 1.0)], BLACK.mix(0.6))])?;
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .background_style(WHITE)
        .label_font(font(17))
        .draw()?;
    Ok(canvas.present()?)
}
