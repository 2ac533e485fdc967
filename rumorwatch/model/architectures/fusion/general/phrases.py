"""Replies that doubt a post, and others that only sound like them. All are model-written.

Public stance labels count any disagreement or question. These mark out doubt about the truth of a
post. The encoder carries the sentences to other languages.
"""

import re

DOUBTING = """
is this true? | is this real? | is that really true | really? is it true or fake? | true or false?
this is fake | fake | fake news | this is not true | not true | that's false | false | it's a hoax
this is a rumor | just a rumor | rumor | stop spreading rumors | stop spreading lies | it's a lie
stop spreading misinformation | this has been debunked | already debunked, please delete it
the authorities have denied this | officials say this is untrue | the police refuted this rumor
source? | do you have a source for this? | where did you get this information? | any evidence?
where is the proof | has this been confirmed? | can anyone verify this? | asking for verification
this is unconfirmed | wait for official confirmation | is this reliable? | not a credible source
i don't believe it | i doubt this is real | sounds made up | this can't be real | no way that's true
this is photoshopped | the picture is edited | the video is staged | this is ai generated
that photo is from years ago | this is an old video | that is not where this was filmed
he never said that | she didn't say this | that never happened | that quote is fabricated
this is satire | it's a parody account | that's from a joke site | taken out of context
check your facts before posting | please fact check this | this is misleading | you are making it up
nonsense, there is no such thing | what a load of nonsense | there is no scientific basis for this
reported for false information | delete this, it's wrong | don't believe it, don't share it
i live there and nothing like this happened | i checked and it isn't so | the numbers are wrong
this fake story is going around again | people still fall for this? | it's a scam | are you sure?
i hope this is not true | if this is true, it's terrible | not sure whether this is true
"""

NOT_DOUBTING = """
so true | that's true | this is so real | exactly | i agree | well said | you are right | yes
thanks for sharing | thank you for the update | good to know | good news | great work | well done
congratulations | wow | amazing | beautiful | love this | so cute | haha | lol | omg | oh no
so sad | rest in peace | praying for everyone | stay safe | stay strong | get well soon | come on!
we support you | respect | salute to the heroes | thank you for your hard work | keep it up
this is terrible | disgusting | shame on them | they must be punished | how awful | that's scary
i hate this | i don't like it | no thanks | i disagree | that's a bad idea | what an idiot | no
not again | i can't wait | i'm not going | don't give up | please don't go out | i don't know
when does it start? | where can i buy it? | how much is it? | what time? | who is that? | why?
what about my city? | how do i apply? | can i come? | what song is this? | how are you?
when does it reopen? | what should we do? | repost | shared | please share | first | good night
good morning | me too | same here | noted | got it | finally | hope it ends soon | look at this
"""


def listed(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in re.split(r"[|\n]", phrases.strip())]
