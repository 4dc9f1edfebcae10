"""Built-in stop lists: function words only."""

STOP_LISTS = {
    "english": """
        a an the this that these those each every either neither some any no all both such other another
        i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
        she her hers herself it its itself they them their theirs themselves who whom whose which what
        am is are was were be been being have has had having do does did doing
        can could may might must shall should will would
        i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's she'll she'd it's
        they're they've they'll they'd that's there's isn't aren't wasn't weren't haven't hasn't hadn't
        don't doesn't didn't can't cannot couldn't shouldn't won't wouldn't
        about above across after against along among around at before behind below between beyond by down during
        for from in into of off on onto out over through to toward towards under until up upon with within without
        and or nor but so yet if because although though while whether than as unless since
        not there here then when where why how also too very just only
    """,
}
