//! The keys of `[table.NAME]` and `[figure.NAME]`. Doc comments here become the editors' help.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::decode::{At, Text, TextOr};

/// Defines a struct with the keys that tables and figures share, and further ones.
macro_rules! with_view_keys {
    ($name:ident { $($more:tt)* }) => {
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($more)*
            /// Its heading in the terminal and on the site.
            pub title: Option<Text>,
            /// A metric, or coverage, unique, quality, agile or par2. A table may have a list.
            pub metric: Option<At<TextOr<Vec<Text>>>>,
            /// Names or globs, in the order shown. Default: all.
            pub planners: Option<At<Vec<At<TextOr<ShownKeys>>>>>,
            /// Each is a domain, a `domain/glob` or an `@suite`. Default: all.
            pub tasks: Vec<Text>,
            /// A condition on a task, such as "any(time > 1)".
            #[serde(rename = "where")]
            pub condition: Option<Text>,
            /// Whose commonly solved tasks a metric counts. Default: all.
            pub common: Common,
            /// The median on each task, or the mean and deviation of each repeat's figure.
            pub repeats: Option<At<Repeats>>,
        }

        impl $name {
            pub(super) fn shared(&self) -> SharedKeys<'_> {
                let $name { title, metric, planners, tasks, condition, common, repeats, .. } = self;
                SharedKeys { title, metric, planners, tasks, condition, common, repeats }
            }
        }
    };
}

pub(super) struct SharedKeys<'k> {
    pub title: &'k Option<Text>,
    pub metric: &'k Option<At<TextOr<Vec<Text>>>>,
    pub planners: &'k Option<At<Vec<At<TextOr<ShownKeys>>>>>,
    pub tasks: &'k [Text],
    pub condition: &'k Option<Text>,
    pub common: &'k Common,
    pub repeats: &'k Option<At<Repeats>>,
}

with_view_keys!(TableKeys {
    /// What its rows are. Default: domain.
    pub by: Rows,
    /// Makes one row of the domains in which all planners have the same figure.
    pub fold: Option<At<bool>>,
    /// Adds the second planner's figure less the first's.
    pub difference: Option<At<bool>>,
    /// Digits after the point. Default: three significant digits.
    pub decimals: Option<At<u32>>,
});

with_view_keys!(FigureKeys {
    pub plot: Option<Plot>,
    /// A scatter plot of the second planner's value over the first's.
    pub relative: Option<At<bool>>,
    /// Whether the axis of the metric, or of the swept parameter, is logarithmic.
    pub log: Option<At<bool>>,
    /// The swept placeholder on the x axis. Default: the only one.
    pub parameter: Option<Text>,
});

/// A planner under another name in this view.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ShownKeys {
    /// Its name in the experiment.
    pub planner: Option<Text>,
    pub name: Option<Text>,
    /// Its name in LaTeX, which is not escaped.
    pub latex: Option<Text>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rows {
    #[default]
    Domain,
    Task,
    Planner,
    Metric,
    /// For each two planners, the domains in which one beats the other.
    Pair,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Plot {
    Scatter,
    Cactus,
    /// Quality over time.
    Anytime,
    /// A metric against a swept parameter.
    Sweep,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Common {
    #[default]
    All,
    Shown,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Repeats {
    Median,
    Mean,
}
