"""What the synthetic retailer's customers write about, and in which words.

In a phrase, `[a|b]` is a choice and `<name>` is a slot that `wording.py` fills.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    """One thing that customers write about."""

    name: str
    weight: float  # relative share of an ordinary week's posts
    ratings: tuple[int, ...]
    tags: str
    statements: tuple[str, ...]  # each names the subject without help
    details: tuple[str, ...]  # each can follow any of the statements
    lags_days: tuple[int, ...] = (0,)  # from the order to the post


DELAYED_DELIVERY = Subject(
    "delayed delivery",
    weight=20,
    ratings=(1, 1, 2, 2, 3),
    lags_days=(2, 3, 4),
    tags="[#latedelivery|#stillwaiting|#wheresmyparcel|😤|🐌|⏰]",
    statements=(
        "[my|the|our] [delivery|parcel|shipment] is [<span> late|delayed again|running very late]",
        "still waiting [for|on] [my|the] [<item> delivery|parcel|delivery] after <span>",
        "the <item> [was due|should have arrived|was meant to be delivered] <when> and [it has not"
        " arrived|the courier never came|there is still no parcel]",
        "[tracking|the tracking page|the courier] says my [parcel|delivery] is [delayed|stuck at"
        " the depot|still in transit|held up]",
        "[paid for|chose|booked] [next day|express|Saturday] delivery and [it is <span> late|I am"
        " still waiting|nothing has arrived]",
        "[where is|any news on|what happened to] my [late|delayed|overdue] [parcel|delivery]?",
        "the delivery date for my <item> [keeps slipping|has been pushed back|was delayed twice]",
    ),
    details=(
        "[tracking|the tracking number] [has not updated|hasn't moved|shows no scan] [in <span>"
        "|since it was dispatched|since it left the depot]",
        "I [stayed home|waited in|took time off] [all day|all morning|twice] for the [courier"
        "|driver|delivery van]",
        "the [courier|driver|depot] [cannot give me|keeps changing|missed] [a|the] delivery [date"
        "|slot|window]",
        "[when will it|will it ever|is it going to] [arrive|be delivered|turn up]?",
        "it [was dispatched|shipped|left the warehouse] <when> and [is still not here|never came]",
        "[a delay|being late|waiting] [this long|by <span>|without any update] is [too much|poor]",
    ),
)

MISSING_REFUND = Subject(
    "missing refund",
    weight=14,
    ratings=(1, 1, 1, 2),
    tags="[#refund|#wheresmyrefund|#moneyback|💸|😠]",
    statements=(
        "[returned|sent back] [the|my] <item> <when> and [still no refund|have not been refunded"
        "|the refund never came]",
        "[my|the] [<price> |]refund [has not been received|is still missing|has not reached my"
        " bank|is still pending]",
        "[where is|when do I get|who can chase] [my|the] refund for the [returned|cancelled]"
        " <item>?",
        "refund not received [after <span>|for my return|for the <item> I returned]",
        "you [promised|confirmed|approved] a refund <when> but [the money is not back|my bank has"
        " nothing|it was never paid]",
        "[been|I have been|we have been] [chasing|owed|asking for] a [<price> |full |]refund for"
        " <span>",
    ),
    details=(
        "[my bank|the bank|my bank statement] [shows|has|sees] no [refund|money back|trace of it]",
        "I [have|kept|sent you] the [returns receipt|proof of return|return confirmation]",
        "[I want|please send|just give me] my [money back|<price> back|refund] [today|now|soon]",
        "[you|your returns team] [received|signed for|accepted] the return <when>",
        "[your policy|the returns email|the returns form] says refunds take [three|five|ten] days",
        "you [still owe me|are holding|have kept] <price> [of my money|for a returned item]",
    ),
)

MOBILE_CHECKOUT = Subject(
    "mobile checkout",
    weight=12,
    ratings=(1, 2, 2, 3),
    tags="[#appfail|#checkout|#fixyourapp|📱|🙄]",
    statements=(
        "[the|your] [mobile |]app [crashes|freezes|hangs|closes] [at|during|halfway through]"
        " checkout",
        "[cannot|can't|unable to] [finish|complete|get through] checkout on my <phone>",
        "the checkout [button|page|screen] [does nothing|will not load|goes blank] [in the app|on"
        " mobile|on my <phone>]",
        "mobile checkout [keeps crashing|is not working|throws an error] when I [tap pay|try to buy"
        " the <item>|enter my address]",
        "[every time|whenever|as soon as] I tap [checkout|pay now] the app [crashes|freezes|logs"
        " me out]",
        "[why does|why must] checkout [freeze|crash|time out] [on my <phone>|in the mobile app]?",
    ),
    details=(
        "I [reinstalled|updated|restarted] the app [twice|<when>|already] and [it still crashes"
        "|get the same error|checkout still freezes]",
        "the [screen|payment screen|app] just [spins|freezes|goes white] [forever|for minutes]",
        "checkout [works|is fine|loads] on [a laptop|desktop] but not on [mobile|my <phone>]",
        "it [started|began|has been crashing] with the [latest|last|new] app [update|version]",
        "the app [empties|loses|resets] my [basket|cart] [each time|after the error|when it dies]",
        "I [tapped|pressed|tried] the [pay|checkout] button [three|five|ten] times",
    ),
)

DAMAGED_PACKAGING = Subject(
    "damaged packaging",
    weight=11,
    ratings=(1, 2, 2, 3),
    tags="[#damaged|#packagingfail|#crushed|📦|😞]",
    statements=(
        "the [box|packaging|carton] [came|was|turned up] [completely |badly |]<damage>",
        "[my|the|our] <item> came in [a <damage> box|<damage> packaging|a box that was <damage>]",
        "[damaged|flimsy|terrible] packaging, the [box|cardboard] [around|holding] my <item> was"
        " <damage>",
        "[opened|unpacked|got] a <damage> box and the <item> inside was [damaged|scratched|marked]",
        "[who packs|why pack|who would put] a <item> in such a [thin|flimsy|battered] box with no"
        " padding?",
        "the packaging was so <damage> that the <item> [was poking out|got damaged|fell out]",
    ),
    details=(
        "there was [no|hardly any|not a scrap of] [padding|bubble wrap|protection] [inside|in the"
        " box|around it]",
        "[one corner|the side|the lid|the bottom] of the [box|carton] was <damage>",
        "the [tape|seal|cardboard] [had split|was ripped open|was falling apart]",
        "I [took|have|can send] [photos|pictures] of the [damage|damaged box|packaging]",
        "[please use|you need|it needs] [stronger|thicker|sturdier] [boxes|cardboard|packaging]",
        "it looks like the box was [dropped|stood on|kicked|thrown around]",
    ),
)

MISLEADING_PROMOTION = Subject(
    "misleading promotion",
    weight=10,
    ratings=(1, 2, 2),
    tags="[#misleading|#fakediscount|#smallprint|🤨|🏷️]",
    statements=(
        "[your|the] [advert|banner|promotion] [says|promised] <percent> off but [I paid full price"
        "|the discount never applied|the <item> is excluded]",
        "[misleading|deceptive|dishonest] [promotion|offer|advert], the <percent> discount"
        " [excludes nearly everything|is not real|does not apply]",
        "the [promo|discount] code [you advertised|from the newsletter|on the banner] [gives no"
        " discount|excludes the <item>|takes nothing off]",
        "you [raised|put up|doubled] the price of the <item> [just|right] before the [discount"
        "|promotion|offer]",
        "[why advertise|why promote|how can you advertise] <percent> off and [charge full price"
        "|exclude every brand]?",
        "the [two for one|half price|<percent> off] [offer|promotion|deal] is [misleading|a trick]",
    ),
    details=(
        "the [exclusions|conditions|terms] are [hidden|buried] in the [small|fine|tiny] print",
        "[that is|this is|feels like] [false advertising|misleading pricing|a fake discount]",
        "the [advertised|promotional|offer] price was <price> [lower|less|cheaper]",
        "[please|you should|I expect you to] honour the [advertised price|discount|offer]",
        "the [advert|promotion|promo email] [never mentioned|said nothing about] [a minimum spend"
        "|exclusions|members only]",
    ),
)

HELPFUL_STAFF = Subject(
    "helpful staff",
    weight=13,
    ratings=(4, 5, 5, 5),
    tags="[#greatservice|#thankyou|#kudos|👏|😊|❤️]",
    statements=(
        "[the|your] <staff> was [so|really|incredibly|very] <kind> [today|<when>|with us]",
        "[big|huge|a special] [thanks|thank you] to the <kind> <staff> who helped [me|us|my dad]",
        "[such|really|wonderfully] <kind> staff [in your shop|at the help desk|on the shop floor]",
        "[great|excellent|brilliant] service from [your|the] <kind> <staff>",
        "the <staff> [went out of their way|took the time|stayed on] to help me [choose|pick] a"
        " <item>",
        "the staff [could not have been more|were all|are always] <kind>",
    ),
    details=(
        "they [answered every question|explained everything|gave great advice] [patiently|with a"
        " smile|and were so <kind>]",
        "[please|do] pass [on my thanks|my praise|a thank you] to [the team|the staff|them]",
        "[best|friendliest|kindest] [customer service|staff|team] I have [met|come across] [in"
        " years|anywhere|in ages]",
        "[they deserve|the team deserves|that person deserves] [a raise|praise|recognition]",
        "[staff|service|people] this <kind> [made my day|will bring me back|made it a pleasure]",
    ),
)

SIZING = Subject(
    "sizing",
    weight=8,
    ratings=(2, 3, 3, 4),
    tags="[#sizing|#sizeguide|#doesntfit|📏|👕]",
    statements=(
        "the <item> [runs|comes up|fits] [a size|two sizes|a bit|far too] [small|large|big]",
        "[ordered|bought|took] my usual size <size> and the <item> is [too tight|too loose|huge]",
        "[does|will|would] the <item> [fit true to size|run small|fit a size <size>]?",
        "[your|the] size [guide|chart] [does not match|is way off for|is wrong for] the <item>",
        "[should I|do I need to|is it best to] size [up|down] [for|in] the <item>?",
    ),
    details=(
        "it [is|fits|feels] [tight|snug|baggy|loose] [across the shoulders|at the waist|in the"
        " sleeves|around the chest]",
        "I [am normally|usually wear|always take] a size <size> [in other brands|everywhere else]",
        "the [measurements|sizes] [in the chart|in the size guide|on the label] are [off|odd]",
        "[I will try|I probably need|next time I will get] a [smaller|larger|bigger] size",
    ),
)

STOCK = Subject(
    "out of stock",
    weight=7,
    ratings=(3, 3, 4),
    tags="[#restock|#soldout|#backinstock|🙏|👀]",
    statements=(
        "when [will|might] the <colour> <item> [be|come] back in stock?",
        "the [<colour> |]<item> [is|has been|shows as] [out of stock|sold out] [again|everywhere"
        "|for <span>]",
        "[any plans|are you going|do you plan] to restock the [<colour> |]<item>?",
        "[have you got|do you have] the <item> in stock [anywhere|in <colour>|at another branch]?",
    ),
    details=(
        "I [signed up for|asked for|set] a [restock|back in stock] [alert|notification] <when>",
        "[every|each|my nearest] [branch|store] [is sold out|has no stock|shows it unavailable]",
        "it [sells out|goes out of stock] [within minutes|so fast|as soon as you restock]",
        "[can I|is there a way to] [reserve|preorder] one [from the next batch|before it sells"
        " out]?",
    ),
)

QUALITY = Subject(
    "good quality",
    weight=9,
    ratings=(4, 4, 5, 5),
    tags="[#loveit|#quality|#wellmade|😍|✨]",
    statements=(
        "[love|really love|so pleased with] the quality of [my new|this|the <colour>] <item>",
        "the <item> is [beautifully|very well|solidly] made and [great|excellent|good] quality",
        "[excellent|lovely|superb|top] quality <item>, [well made|looks beautiful|built to last]",
        "[this|the|my] <colour> <item> [looks|feels] [gorgeous|beautiful|premium] and [well made"
        "|high quality]",
    ),
    details=(
        "the [material|finish|colour|design] is [lovely|beautiful|even better in real life]",
        "it still [looks|feels] [new|perfect|great] after <span> of [daily|constant|heavy] use",
        "[great|excellent|real] value for [this quality|something so well made]",
        "I [would|will|can] [happily|definitely|gladly] recommend [it|this <item>] to [anyone"
        "|friends]",
    ),
)

GIFT_CARD_BALANCE = Subject(
    "gift card shows zero balance",
    weight=0,
    ratings=(1, 1, 2),
    tags="[#giftcard|#zerobalance|🎁|😡]",
    statements=(
        "[my|our|a brand new] [<price> |]gift card [shows|has|comes up with] [a zero|no] balance",
        "the balance on my gift card [dropped to zero|has vanished|was wiped|says 0.00]",
        "[tried|went] to [spend|redeem|use] a gift card [on a <item> |]and [it is empty|the balance"
        " is zero|it had no funds]",
        "[why is|how is] my [unused|new|<price>] gift card [empty|showing zero balance]?",
        "[got|was given|bought] a gift card <when> and [the balance reads zero|there is nothing on"
        " it|it is already empty]",
    ),
    details=(
        "the card [has never been used|was never spent|was still sealed]",
        "[it|the gift card] [should hold|was loaded with|was activated with] <price>",
        "the [balance checker|till|balance page] says [zero|0.00|no funds|the card is empty]",
        "[please|can you] [restore|reload|put back] the [balance|credit|gift card balance]",
        "it was a [birthday|wedding|leaving] [gift|present] from my [sister|colleagues|parents]",
    ),
)

EVERYDAY = (
    DELAYED_DELIVERY,
    MISSING_REFUND,
    MOBILE_CHECKOUT,
    DAMAGED_PACKAGING,
    MISLEADING_PROMOTION,
    HELPFUL_STAFF,
    SIZING,
    STOCK,
    QUALITY,
)
