//! What is wrong with how a running app looks. `probe/appearance.js` measures, and this judges.

use merak_analysis::findings::rules;
use merak_wire::text::clip;
use merak_wire::{Finding, Json, Side};
use serde::Deserialize;

use super::call::{AppInput, AppOutcome, default_arguments};
use super::diagnosis::{self, NO_EVAL, finding};
use super::findings::Source;
use super::load::{AppLoad, AppStep};

const WIDEST_PHONE: u32 = 430;
const MOST_FAINT_TEXTS: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Appearance {
    /// It has had its time since it loaded, was greeted or got its result.
    has_had_time: bool,
    has_input: bool,
    has_result: bool,
    is_dark: bool,
    width: u32,
    /// How many elements were looked at, if that was not all.
    stopped_after: Option<u32>,
    is_blank: bool,
    /// The text of an error, where it shows little else.
    error: Option<String>,
    lacks_web_gl: bool,
    /// An element whose side is cut off, or lies beyond the frame's.
    too_wide: Option<TooWide>,
    /// Its content is taller than its inline frame, which is below the host's limit.
    is_too_tall: bool,
    /// The colour of most of its area, where that belongs to the other theme.
    opposite_background: Option<String>,
    faint_texts: Vec<FaintText>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TooWide {
    element: String,
    by: u32,
    can_scroll: bool,
}

#[derive(Deserialize)]
struct FaintText {
    element: String,
    color: String,
    background: String,
    contrast: f64,
}

impl AppLoad {
    pub(super) fn judge_appearance(&self, report: Json<'_>) {
        let Ok(seen) = serde_json::from_str::<Appearance>(report.text()) else { return };
        let (step, has_told_size) = {
            let state = self.state.lock();
            (state.step, state.has_told_size)
        };
        if let Some(finding) = diagnosis::of_silence(step).filter(|_| seen.has_had_time) {
            self.report(None, finding);
        }
        let findings = &self.shared.findings;
        if seen.has_input {
            let look = Source::Look { is_dark: seen.is_dark, is_narrow: seen.width <= WIDEST_PHONE };
            let misfits = [seen.too_wide(), seen.too_tall(has_told_size), seen.ignored_theme(), seen.unseen_rest()];
            findings.replace(&look, misfits.into_iter().flatten().chain(seen.faint_texts()));
        }
        if seen.has_result && seen.has_had_time {
            findings.replace(&Source::Content(self.id), self.judge_content(&seen));
        }
        self.state.lock().is_judged = seen.has_had_time && (seen.has_result || step < AppStep::Result);
    }

    fn judge_content(&self, seen: &Appearance) -> Option<Finding> {
        if !seen.is_blank && seen.error.is_none() {
            return None;
        }
        let AppInput { arguments, outcome, .. } = self.input();
        let has_failed = match &outcome {
            Some(AppOutcome::Result(result)) => Json::leading(result)?.get("isError").is_some_and(Json::is_true),
            _ => true,
        };
        let found = match &seen.error {
            Some(error) if diagnosis::is_refusal_of_eval(error) => {
                let message = format!("The app needs eval or its like, and shows only this: {}", clip(error, 300));
                return Some(finding(&rules::APP_EVAL, message, NO_EVAL));
            }
            // That is what it should do.
            Some(_) if has_failed => return None,
            Some(error) => finding(
                &rules::APP_SHOWS_ERROR,
                format!("The call succeeded, but the app shows only an error: {}", clip(error, 300)),
                "Its console may say more. Check that it reads the result in the shape that the tool returns.",
            ),
            None => {
                let message = "The app has its input and result, but shows no text, picture or control";
                finding(&rules::APP_BLANK, message, &self.fix_for_blank(&arguments, has_failed))
            }
        };
        let fix = "It asked for WebGL, which this webview does not have. A host with a GPU may well draw it.";
        Some(if seen.lacks_web_gl { found.with_fix(fix).blaming(Side::Setup) } else { found })
    }

    fn fix_for_blank(&self, arguments: &str, has_failed: bool) -> String {
        let (sent, defaults) = (Json::leading(arguments), default_arguments(&self.call.tool));
        let mut names = defaults.json().members().0.into_iter().map(|(name, _)| name);
        match names.find(|name| sent.and_then(|sent| sent.get(name)).is_none()) {
            _ if has_failed => "Show the user that the call has failed.".into(),
            Some(name) => format!(
                "The call left out {}. Its default reaches only the server: an app gets the arguments as they were sent.",
                clip(&name, 80)
            ),
            None if self.fed.is_some() => "Tell the user when there is nothing to show.".into(),
            None => "Set the handlers for the tool's input and result before connecting, or they are missed.".into(),
        }
    }
}

impl Appearance {
    fn theme(&self) -> &'static str {
        if self.is_dark { "dark" } else { "light" }
    }

    fn too_wide(&self) -> Option<Finding> {
        let TooWide { element, by, can_scroll } = self.too_wide.as_ref()?;
        let (element, width) = (clip(element, 100), self.width);
        let message = if *can_scroll {
            format!("At {width} px the app scrolls sideways: {element} reaches {by} px past its edge")
        } else {
            format!("At {width} px the app is cut off: {element} lacks {by} px")
        };
        let fix = "Look for a fixed width or min-width. Let the content wrap or shrink, or scroll in a box of its own.";
        Some(finding(&rules::APP_OVERFLOW, message, fix))
    }

    fn too_tall(&self, has_told_size: bool) -> Option<Finding> {
        let message = "The app is taller than its frame, and has not told the host its height";
        let fix = "Send ui/notifications/size-changed whenever it changes. The SDK's App does so by itself.";
        (self.is_too_tall && !has_told_size).then(|| finding(&rules::APP_OVERFLOW, message, fix))
    }

    fn ignored_theme(&self) -> Option<Finding> {
        let color = clip(self.opposite_background.as_ref()?, 20);
        let message = format!("In the {} theme, most of the app's background is {color}", self.theme());
        let fix = "Declare color-scheme: light dark, and take colours from the host's variables or by its theme. Follow \
            ui/notifications/host-context-changed too.";
        Some(finding(&rules::APP_THEME_IGNORED, message, fix))
    }

    fn unseen_rest(&self) -> Option<Finding> {
        let message = format!("Only the first {} elements of the app were looked at", self.stopped_after?);
        Some(finding(&rules::NOT_CHECKED, message, "Try it with a shorter result as well.").blaming(Side::Merak))
    }

    fn faint_texts(&self) -> impl Iterator<Item = Finding> {
        self.faint_texts.iter().take(MOST_FAINT_TEXTS).map(|FaintText { element, color, background, contrast }| {
            let (element, color, background) = (clip(element, 100), clip(color, 20), clip(background, 20));
            let message = format!(
                "In the {} theme, the text of {element} is {color} on {background}, a contrast of {contrast:.1} to 1",
                self.theme()
            );
            let fix = "Set a text's colour and its background together, for both themes. WCAG asks for 4.5 to 1.";
            finding(&rules::APP_CONTRAST, message, fix)
        })
    }
}
