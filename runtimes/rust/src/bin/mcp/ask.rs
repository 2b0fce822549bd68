//! A job's question, as a form with one field.

use rmcp::model::{
    ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema, InputRequest,
};
use wirecost::work::QUESTION;

/// Names both the input request and the one field of its form.
pub const KEY: &str = "answer";

pub fn form() -> ElicitRequestParams {
    let requested_schema = ElicitationSchema::builder().required_string(KEY).build().expect("the one field is there");
    ElicitRequestParams::FormElicitationParams { meta: None, message: QUESTION.into(), requested_schema }
}

pub fn request() -> InputRequest {
    InputRequest::Elicitation(ElicitRequest::new(form()))
}

pub fn answer_in(response: Option<ElicitResult>) -> Result<String, String> {
    let accepted = response.filter(|response| response.action == ElicitationAction::Accept);
    let answer = accepted.and_then(|response| Some(response.content?.get(KEY)?.as_str()?.to_owned()));
    answer.ok_or("the question was not answered".into())
}
