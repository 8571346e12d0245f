//! Objects that each hold a whole chat in `messages`, as data sets and many chat programs write them.

use loci_core::Title;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::chat::Chat;
use super::common::FileContext;
use super::{Format, Recognise, Sample, Shape};
use crate::json::{Lenient, describe_json_error};
use crate::parsed::Parsed;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ChatList;

#[derive(Deserialize)]
struct Item<'a> {
    #[serde(borrow, alias = "Messages")]
    messages: Vec<&'a RawValue>,
    #[serde(default)]
    title: Lenient<String>,
}

impl Recognise for ChatList {
    const SHAPE: Shape = Shape::Export;

    fn recognises(sample: &Sample) -> bool {
        let is_message = |it: &&RawValue| Chat::recognises(&Sample::new(it.get(), sample.path));
        serde_json::from_str(sample.text)
            .is_ok_and(|item: Item| item.messages.iter().any(is_message))
    }
}

impl Format for ChatList {
    fn read(
        &mut self,
        item: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let Item { messages, title } =
            serde_json::from_str(item).map_err(|error| describe_json_error(&error))?;
        let (mut chat, mut faults) = (Chat::default(), Vec::new());
        messages.iter().any(|message| chat.look_ahead(message.get(), context));
        for (message, number) in messages.iter().zip(1..) {
            let fault = chat.read(message.get(), context, parsed).err();
            faults.extend(fault.map(|cause| format!("message {number}: {cause}")));
        }
        if let Some(own) =
            parsed.batch.conversations.last_mut().filter(|_| faults.len() < messages.len())
        {
            own.titles.extend(title.0.map(Title::Host));
        }
        faults.into_iter().next().map_or(Ok(()), Err)
    }
}
