//! The wording of each hall. Phrases are separated by `|`, and match whole words; `^` is the start
//! of a sentence and `$` its end.

use crate::vocabulary::Hall;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Speaker {
    Person,
    Agent,
}

/// A sentence with any of the phrases votes for the hall, once.
pub(super) struct Cue {
    pub(super) hall: Hall,
    pub(super) strength: f32,
    /// "Never push to main" is a preference from a person, and advice from an agent.
    pub(super) speaker: Option<Speaker>,
    pub(super) phrases: &'static str,
}

const fn cue(hall: Hall, strength: f32, speaker: Option<Speaker>, phrases: &'static str) -> Cue {
    Cue { hall, strength, speaker, phrases }
}

const ANYONE: Option<Speaker> = None;
const PERSON: Option<Speaker> = Some(Speaker::Person);
const AGENT: Option<Speaker> = Some(Speaker::Agent);

pub(super) const CUES: &[Cue] = &[
    cue(
        Hall::Facts,
        3.5,
        ANYONE,
        "we'll go with | we'll use | we're going with | we are going with | ^ going with | let's go with | let's use | \
         let's do | let's stick | let's keep | decided | decision | settle on | settled on | sticking with | staying on | \
         staying with | we chose | we picked | it is $ | ^ agreed | is final | we're dropping | we're switching | \
         we're moving | we're keeping",
    ),
    cue(
        Hall::Facts,
        1.2,
        ANYONE,
        "we use | we have | we don't | we run | ^ our | ^ fyi | consists of | is responsible for | lives in | is located | \
         is defined | architecture | overview | by default | allergic | birthday is | i work | i live",
    ),
    cue(
        Hall::Events,
        2.0,
        ANYONE,
        "yesterday | last night | last week | last month | last year | this morning | ago | over the weekend | \
         ^ done | ^ fixed | ^ finished | just finished | shipped | deployed | released | merged | committed | pushed | \
         reverted | rolled back | tests pass | tests passed | tests are passing | all pass | is green | are green | \
         complete $ | completed | successfully | is now | are now | summary of changes | changes made | happened",
    ),
    cue(
        Hall::Events,
        2.5,
        AGENT,
        "^ i've | ^ i have added | ^ i have updated | ^ i have created | here's what i did | what was done",
    ),
    cue(
        Hall::Events,
        1.0,
        ANYONE,
        "today | on monday | on tuesday | on wednesday | on thursday | on friday | on saturday | on sunday",
    ),
    cue(
        Hall::Discoveries,
        4.5,
        ANYONE,
        "root cause | turns out | turned out | found out | figured out | ^ found it | found the | realised | realized | \
         discovered | noticed | i see the problem | i see the issue | the problem is | the issue is | the bug is | \
         the problem was | the issue was | the cause | the reason | culprit | caused by | explains | no wonder | \
         ^ apparently | ^ interesting | ^ aha | ^ huh | after all | all along | the whole time | traced | that's why | \
         which is why | investigation | contrary to | i learned | i learnt | ^ til | diagnosis",
    ),
    cue(
        Hall::Discoveries,
        1.6,
        ANYONE,
        "because | comes from | come from | came from | points to | due to | actually | shows | showed | reveals | \
         revealed | i found | fails only | only fails | only happens | leak | deadlock | race | silently | was just | \
         wasn't | weren't | is missing | is never | pattern | accounts for | account for",
    ),
    cue(
        Hall::Preferences,
        4.5,
        PERSON,
        "prefer | prefers | preference | i like | i love | i enjoy | i hate | i dislike | i really | i don't like | \
         i'd rather | i would rather | likes | loves | hates | dislike | dislikes | favourite | favorite | can't stand | \
         not a fan | big fan | from now on | going forward | as a rule | house rules | any day | call me | \
         ^ always | always $ | ^ never | don't ever | ever $ | i always | i never | matters more | more to me",
    ),
    cue(
        Hall::Preferences,
        2.2,
        PERSON,
        "always | ^ whenever | every time | everywhere | in future | in the future | ^ don't | ^ do not | ^ stop | \
         ^ no | ^ keep | ^ use | for me $ | for me not | suit me | suits me | in all | in my | i want them | annoys | annoying",
    ),
    cue(
        Hall::Preferences,
        4.5,
        AGENT,
        "^ noted | you prefer | you like to | from now on | from here on | going forward | i'll remember",
    ),
    cue(
        Hall::Advice,
        4.0,
        ANYONE,
        "recommend | recommended | recommendation | recommendations | suggest | suggestion | advise | advice | ^ tip | \
         you should | you might want | you may want | you could | we could | be careful | watch out | beware | \
         rule of thumb | best practice | it's worth | is worth | proposal | propose | ^ if you | i should",
    ),
    cue(
        Hall::Advice,
        3.0,
        AGENT,
        "^ consider | ^ avoid | ^ try | ^ use | ^ don't | ^ do not | ^ never | ^ always | ^ make sure | ^ start with | \
         ^ prefer | ^ keep | ^ ask | ^ set | ^ put | ^ take | ^ to | ^ for a | ^ warning | i'd | i would | i wouldn't | \
         you can | you'll want | options | alternatively | one approach | would be | makes more sense | safer | \
         better | best | before you",
    ),
];

/// An agent saying what it is about to do.
pub(super) const NARRATION: &str = "let me | let's | ^ now i'll | ^ now i need | ^ now i will | ^ i'll | ^ i will | ^ i need to | \
    ^ i'm going to | ^ i'm ready | ^ next | ^ first i'll | ^ running | ^ checking | ^ looking | ^ now add | ^ now update | \
    ^ now run | ^ now the | ^ sorry | happy to | you're welcome";

/// A person asking for something once, or making small talk.
pub(super) const REQUESTS: &str = "can you | could you | would you | i need | i want a | i want to | thanks | thank you | ^ add | \
    ^ change | ^ check | ^ commit | ^ create | ^ delete | ^ explain | ^ find | ^ fix | ^ give | ^ go | ^ have a look | \
    ^ help | ^ implement | ^ list | ^ look | ^ make | ^ move | ^ read | ^ remove | ^ rename | ^ reply | ^ review | \
    ^ run | ^ show | ^ summarise | ^ summarize | ^ tell | ^ translate | ^ update | ^ write | ^ what | ^ why | ^ how";

pub(super) const IRREGULAR_PAST: &str = "was were had went got ran saw made took came broke wrote sent left met built bought sold won lost gave did paid spent began";

pub(super) const PRESENT: &str = "is are am i'm has have uses runs lives owns holds contains returns supports requires allows \
    handles stores takes goes works needs depends reads writes listens serves expires expire share shares costs means";
