//! A server's questions on the command line: answered by `--answer`, else on the terminal, else cancelled.

use std::collections::VecDeque;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, mpsc};

use merak_base::open_in_browser;
use merak_client::catalog::arguments::typed_value;
use merak_client::{Answer, Answerer, Question, QuestionKind};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Members, Object};
use merak_wire::text::clip;

use crate::output::{self, ACCENT, BOLD, DIM, PLAIN, styled};
use crate::prompting::{choose, read_line};

pub fn answerer(server: &str, given: &[Answer]) -> Answerer {
    let (server, given) = (server.to_owned(), Mutex::new(VecDeque::from(given.to_vec())));
    let has_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let terminal = has_terminal.then(|| open_terminal(server.clone()));
    Arc::new(move |question| {
        let is_sampling = question.kind == QuestionKind::Sampling;
        let answer = given.lock().ok().filter(|_| !is_sampling).and_then(|mut given| given.pop_front());
        if let (None, Some(terminal)) = (&answer, &terminal) {
            return drop(terminal.send(question));
        }
        introduce(&server, &question);
        if answer.is_none() {
            let flag = if is_sampling { "--sampling-answer" } else { "--answer" };
            output::warning(&format!("There is no terminal to ask on, so this is cancelled. Answer it with {flag}."));
        }
        let _ = question.answer(answer.unwrap_or(Answer::Cancel));
    })
}

/// Asks one question after another on a thread of its own, so the connection goes on meanwhile.
fn open_terminal(server: String) -> mpsc::Sender<Arc<Question>> {
    let (sender, questions) = mpsc::channel::<Arc<Question>>();
    std::thread::spawn(move || {
        for question in questions.iter().filter(|question| question.is_open()) {
            introduce(&server, &question);
            let answer = match question.kind {
                QuestionKind::Form => ask_form(&question),
                QuestionKind::Url | QuestionKind::Prerequisite => ask_url(&question),
                QuestionKind::Sampling => ask_sampling(&question),
            };
            question
                .answer(answer.unwrap_or(Answer::Cancel))
                .unwrap_or_else(|failure| output::warning(&failure.message));
        }
    });
    sender
}

pub fn introduce(server: &str, question: &Question) {
    let say = |label: &str, text: &str| {
        output::remark(&format!("{} {}", styled(ACCENT, &format!("{label}:")), styled(PLAIN, &clip(text, 4000))));
    };
    if question.kind != QuestionKind::Sampling {
        say(&format!("{server} asks"), &question.text("message").unwrap_or_default());
        return question.text("url").iter().for_each(|url| output::remark(&format!("  {}", styled(BOLD, url))));
    }
    output::remark(&styled(ACCENT, &format!("{server} asks a model:")));
    question.text("systemPrompt").iter().for_each(|prompt| say("  system", prompt));
    for message in question.params.json().members().items("messages").into_iter().map(Json::members) {
        let content = message.get("content").map(|content| content.get("text").unwrap_or(content).plain());
        say(&format!("  {}", message.string("role").unwrap_or_default()), &content.unwrap_or_default());
    }
}

fn ask_sampling(question: &Question) -> Option<Answer> {
    let text =
        read_line(&format!("{} {}", styled(BOLD, "assistant:"), styled(DIM, "(empty rejects)")), Some(question))?;
    Some(if text.is_empty() { Answer::Decline } else { Answer::Say(text) })
}

fn ask_url(question: &Question) -> Option<Answer> {
    match choose(&["decline", "open in the browser", "accept without opening", "cancel"], Some(question))? {
        "decline" => return Some(Answer::Decline),
        "cancel" => return None,
        "accept without opening" => {}
        _ => open_in_browser(&question.text("url")?).inspect_err(output::failure).ok()?,
    }
    if question.kind == QuestionKind::Prerequisite {
        read_line("Press Enter when you are done there, and the call is repeated.", Some(question))?;
    }
    Some(Answer::accept())
}

fn ask_form(question: &Question) -> Option<Answer> {
    match choose(&["accept", "decline", "cancel"], Some(question))? {
        "decline" => return Some(Answer::Decline),
        "cancel" => return None,
        _ => {}
    }
    let (schema, mut content) = (question.schema()?, Object::new());
    let required: Vec<_> = schema.members().items("required").into_iter().map(Json::plain).collect();
    for (name, field) in schema.get("properties").map(Json::members).unwrap_or_default().0 {
        let field = Field { schema, is_required: required.contains(&name), name, keywords: field.members() };
        content = field.ask(question)?.iter().fold(content, |content, value| content.with(&field.name, value.json()));
    }
    Some(Answer::Accept(content.build()))
}

struct Field<'a> {
    /// Of the whole form.
    schema: Json<'a>,
    name: String,
    keywords: Members<'a>,
    is_required: bool,
}

impl Field<'_> {
    /// Asks until the value fits. The inner `None` leaves the field to its default.
    fn ask(&self, question: &Question) -> Option<Option<JsonBuf>> {
        let (choices, default) = (self.choices(), self.keywords.get("default"));
        let sort = match (self.keywords.string("type").unwrap_or_default(), choices.join(" | ")) {
            (sort, choices) if sort == "array" => format!("any of {choices}, with commas"),
            (sort, choices) if choices.is_empty() => sort,
            (_, choices) => choices,
        };
        let need =
            default.map_or(if self.is_required { "required" } else { "optional" }.into(), |d| format!("default {d}"));
        self.keywords.string("description").iter().for_each(|about| output::remark(&styled(DIM, about)));
        let prompt = format!("{} {}:", styled(BOLD, &self.name), styled(DIM, &format!("({sort}; {need})")));
        loop {
            let typed = read_line(&prompt, Some(question))?;
            match self.read(typed.trim(), &choices) {
                _ if typed.is_empty() && (default.is_some() || !self.is_required) => return Some(None),
                Some(value) if !typed.is_empty() => return Some(Some(value)),
                _ => output::warning(&format!("{} takes: {sort}", self.name)),
            }
        }
    }

    fn choices(&self) -> Vec<String> {
        let items = self.keywords.get("items").map(Json::members);
        let keywords = items.as_ref().unwrap_or(&self.keywords);
        let titled = ["oneOf", "anyOf"].into_iter().flat_map(|key| keywords.items(key)).filter_map(|o| o.get("const"));
        keywords.items("enum").into_iter().chain(titled).map(Json::plain).collect()
    }

    fn read(&self, typed: &str, choices: &[String]) -> Option<JsonBuf> {
        let is_allowed = |text: &str| choices.is_empty() || choices.iter().any(|choice| choice == text);
        let value = typed_value(Some(self.schema), &self.name, typed);
        let kind = value.json().kind();
        let fits = match self.keywords.string("type").as_deref() {
            Some("array") => {
                let items = typed.split(',').map(str::trim).map(|item| is_allowed(item).then(|| JsonBuf::string(item)));
                return Some(JsonBuf::array(items.collect::<Option<Vec<_>>>()?.iter().map(JsonBuf::json)));
            }
            Some("boolean") => kind == JsonKind::Boolean,
            Some("number") => kind == JsonKind::Number,
            Some("integer") => kind == JsonKind::Number && !typed.contains('.'),
            _ => true,
        };
        (fits && is_allowed(typed)).then_some(value)
    }
}
