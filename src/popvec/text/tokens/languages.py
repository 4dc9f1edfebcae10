"""What `language` brings: its code, its elided words and its stop list."""

import functools
import re
from contextlib import suppress

from popvec.options import checks
from popvec.options.errors import SettingsError

UNSPACED = frozenset(["ja", "km", "lo", "my", "th", "wuu", "yue", "zh", "lzh"])
DOTLESS_I = frozenset(["tr", "az", "crh", "gag"])

# Words that lose their vowel, and take an apostrophe, before the next one.
_ELIDED = {
    "ca": "d l m n s t",
    "fr": "c ç d j l m n s t qu jusqu lorsqu puisqu quoiqu",
    "ga": "b d m",
    "it": "c d l m n s t v un all dall dell nell sull coll agl dagl degl negl sugl gl quell quest bell sant tutt senz "
    "anch com cos dov mezz nessun ciascun quant",
    "oc": "d l m n s t qu",
}
ROMANCE = "fr, it or ca"  # for text whose language is not known
_ELIDED[ROMANCE] = " ".join(_ELIDED[code] for code in ("fr", "it", "ca"))
_ENCLITICS = {"ca": "l ls m n ns s t hi ho"}  # and those that lose it after the word before

# Function words only: articles, pronouns, auxiliaries, adpositions, conjunctions and particles. A word that is often a
# noun, an adjective or a full verb too, as Spanish "estado" and "poder" are, is in no list. The benchmark `stop_lists`
# checks each against a tagged corpus or a dictionary.
STOP_LISTS = {
    "en": """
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
    "ca": """
        el la els les l un una uns unes al als del dels pel pels d de a amb en entre per sense sobre sota des fins
        contra durant cap
        i o ni però sinó que perquè si com quan mentre on encara doncs
        jo tu ell ella nosaltres vosaltres ells elles em et es ens us li ho hi me te se m t s n ne mi qui què qual quals
        meu meva meus meves teu teva seu seva seus seves nostre nostra nostres vostre vostra
        aquest aquesta aquests aquestes aquell aquella aquells aquelles això allò tot tota tots totes cada algun alguna
        alguns algunes altre altra altres
        ser és són sóc som era eren sigui serà seria estar està estan haver he has ha hem heu han havia havien hagi va
        van
        no també ja més molt tan aquí així
    """,
    "de": """
        der die das des dem den ein eine einer eines einem einen kein keine keiner keines keinem keinen
        dieser diese dieses diesem diesen dies jener jene jenes jenem jenen jeder jede jedes jedem jeden alle aller
        alles allem allen
        ich mich mir du dich dir er ihn ihm sie es wir uns ihr euch ihnen sich man wer wen wem was welcher welche
        welches welchem welchen dessen deren denen
        mein meine meiner meines meinem meinen dein deine deiner deines deinem deinen seine seiner seines seinem seinen
        ihre ihrer ihres ihrem ihren unser unsere unserer unseres unserem unseren euer eure
        sein bin bist ist sind seid war warst waren sei wäre wären gewesen haben habe hast hat habt hatte hatten hätte
        hätten
        werden werde wirst wird wurde wurden würden worden kann können konnte konnten könnte muss muß müssen musste soll
        sollen sollte sollten will wollen wollte darf dürfen
        ab an am ans auf aus außer bei beim bis durch für gegen hinter in im ins mit nach neben ohne seit über um unter
        von vom vor während wegen zu zum zur zwischen
        und oder aber denn sondern doch dass daß ob wenn weil als wie obwohl damit sowie
        nicht auch nur noch schon so sehr da dann hier dort wo wann warum dabei dafür daher darauf davon dazu
    """,
    "el": """
        ο η το οι τα του της των τον την τη τους τις ένας μια μία ένα ενός μιας έναν στο στη στην στον στα στους στις
        στου στης στων
        εγώ εσύ εμείς εσείς μου σου μας σας με σε αυτός αυτή αυτό αυτοί αυτές αυτά αυτού αυτής αυτών αυτόν αυτήν αυτούς
        εκείνος εκείνη εκείνο εκείνοι
        οποίος οποία οποίο οποίοι οποίες οποίου οποίας οποίων ποιος ποια ποιο τι κάθε
        είμαι είσαι είναι είμαστε είστε ήταν έχω έχει έχουμε έχουν είχε είχαν
        από για προς κατά μετά παρά αντί χωρίς μέχρι ως έως μεταξύ
        και κι ή αλλά όμως ούτε είτε ότι πως που αν όταν ενώ επειδή γιατί ώστε όπως σαν αφού
        να θα ας δεν δε μη μην εδώ εκεί τότε έτσι πού πώς
    """,
    "es": """
        el la los las lo un una unos unas al del
        a ante con contra de desde durante en entre hacia hasta mediante para por según sin sobre tras
        y e o u ni pero sino que porque aunque si como cuando mientras donde pues
        yo me mí conmigo tú te ti él ella ello ellos ellas le les se sí nos nosotros nosotras os vosotros usted ustedes
        mi mis tu tus su sus nuestro nuestra nuestros nuestras vuestro vuestra
        este esta estos estas esto ese esa esos esas eso aquel aquella aquellos aquellas aquello
        qué quien quién quienes cual cuál cuales cuyo cuya cómo dónde cuándo todo toda todos todas cada algún alguna
        algunos algunas ningún ninguna otro otra otros otras
        ser soy eres es somos son era eran fue fueron sea sean será sería sido siendo estar estoy está estamos están
        estaba estaban
        haber he has ha hemos han había habían hay haya habría
        no también ya más muy tan aquí allí así
    """,
    "fr": """
        le la les l un une des du de d au aux ce cet cette ces c ça cela ceci celui celle ceux celles
        je j me m moi tu te t toi il elle on nous vous ils elles lui leur leurs eux se s soi y en
        mon ma mes ta tes son sa ses notre nos votre vos qui que qu quoi dont où lequel laquelle lesquels lesquelles
        quel quelle quels quelles
        tout toute tous toutes chaque aucun aucune
        être suis es est sommes êtes sont étais était étions étaient fut furent sera seront serait soit soient étant
        avoir ai as a avons avez ont avais avait avaient eut aura auront aurait ait ayant
        à après avant avec chez contre dans depuis dès entre jusque jusqu par parmi pendant pour sans selon sous sur
        vers
        et ou ni mais donc car si comme quand lorsque lorsqu puisque puisqu quoique quoiqu parce
        ne n pas aussi très ici là alors ainsi
    """,
    "it": """
        il lo la i gli le l un uno una di d a ad da in con su per tra fra senza sotto contro verso durante
        del dello della dei degli delle dell al allo alla ai agli alle all dal dallo dalla dai dagli dalle dall
        nel nello nella nei negli nelle nell sul sullo sulla sui sugli sulle sull col
        io me mi m tu te ti t lui lei egli essa esso essi noi ci c voi vi loro si s sé ne li
        mio mia miei mie tuo tua suo sua suoi sue nostro nostra nostri nostre vostro vostra
        questo questa questi queste quest quel quello quella quelli quelle quei quell ciò che chi cui quale quali ogni
        tutto tutta tutti tutte
        essere sono è siamo siete ero era erano fu furono sia siano sarà sarebbe avere aver ho hai ha abbiamo avete
        hanno aveva avevano abbia avrebbe
        e ed o oppure né ma però se perché come quando mentre dove
        non anche già più così qui là
    """,
    "nl": """
        de het een deze dit die dat ik mij me mijn jij je jou jouw u uw hij hem zijn zij ze haar wij we ons onze jullie
        hen hun zich men
        wie wat welk welke elk elke ieder iedere alle alles geen
        ben bent is was waren geweest hebben heb hebt heeft had hadden worden word wordt werd werden
        zal zullen zou zouden kan kunnen kon konden moet moeten moest mag mogen
        aan achter bij binnen door in met na naar naast om onder op over per sinds te tegen tijdens tot tussen uit van
        vanaf volgens voor zonder
        en of maar want dus als dan omdat toen terwijl hoewel zoals
        niet ook nog al wel er hier daar waar hoe zo
    """,
    "pt": """
        o a os as um uma uns umas de do da dos das em no na nos nas num numa ao aos à às por pelo pela pelos pelas
        para com sem sob sobre entre até desde contra após durante
        e ou nem mas porém que porque pois se como quando enquanto onde embora
        eu me mim tu te ti ele ela eles elas lhe lhes nós vós você vocês si dele dela deles delas
        meu minha meus minhas teu tua seu sua seus suas nosso nossa nossos nossas
        este esta estes estas isto esse essa esses essas isso aquele aquela aqueles aquelas aquilo deste desta desse
        dessa neste nesta nesse nessa
        quem qual quais cujo cuja todo toda todos todas tudo cada algum alguma alguns algumas outro outra outros outras
        ser sou é somos são era eram foi foram seja será seria sido sendo estar estou está estão estava estavam ter tem
        têm tinha tinham há havia
        não também já mais muito tão aqui ali assim
    """,
    "ro": """
        un o unui unei unor niște cel cea cei cele al a ai ale lui
        eu mă mi îmi mine tu te îți tine el ea îl îi le ei ele lor noi ne voi vă se își sine
        meu mea mei mele tău ta său sa săi sale nostru noastră noștri noastre
        acest această acești aceste acesta aceasta aceștia acestea acestui acestei acestor acel acea acela aceea care ce
        cine fiecare
        fi sunt ești este e suntem sunteți eram era erau fost fie fiind am are avem au ar aș va vor vom
        de la în din pe cu pentru prin spre despre după fără până între sub peste către dintre într dintr
        și sau ori dar iar ci însă nici că să dacă deși când unde cum decât ca
        nu mai doar foarte aici acolo atunci
    """,
    "ru": """
        я меня мне мной ты тебя тебе тобой он его ему им нём нем него нему ним она её ее ей ней неё нее оно мы нас нам
        нами вы вас вам вами
        они их ими них ними себя себе собой мой моя моё мое мои твой наш наша наше наши ваш свой своя своё свое свои
        своего своей своих своим свою
        этот эта это эти этого этой этом этих эту этим тот та то те того той тех кто что чего чем который которая
        которое которые которого которой которых котором
        весь вся всё все всех всего всей такой такая такие каждый какой
        быть был была было были будет будут
        в во на с со к ко у о об от до из за по под над при про для без через между перед после около среди
        и а но или да ни либо если когда чтобы как хотя потому однако
        не же ли бы вот даже только уже ещё еще тоже также так там тут здесь где тогда очень
    """,
    "sv": """
        en ett den det de denna detta dessa jag mig du dig han honom hon henne vi oss ni er dem sig man
        min mitt mina din ditt dina hans hennes dess vår vårt våra deras sin sitt sina
        som vem vad vilken vilket vilka vars varje all allt alla någon något några ingen inget inga
        vara är var varit ha har hade bli blir blev ska skall skulle kan kunde kunna måste
        av efter enligt från för genom hos i inom med mellan mot om på till under ur utan vid åt över
        och eller men samt att när då eftersom medan än
        inte ej också även ju så här där hur
    """,
}


def language_code(typed: str, argument: str = "language") -> str:
    """The shortest ISO 639 code, from any ISO code, a tag such as pt-BR, or an English name."""
    from babel import Locale
    from babel.core import get_global

    names = Locale("en").languages
    by_name = {name.lower(): code for code, name in names.items()}
    code = re.split("[-_]", typed.lower())[0]
    if code not in names:  # a code comes before a name: ga is Irish, and not the Ga of Ghana
        code = re.split("[-_]", str(by_name.get(typed.lower(), code)))[0]
    code = get_global("language_aliases").get(code, code).partition("_")[0]
    if code not in names and not re.fullmatch("[a-z]{3}", code):
        raise checks.refusal(argument, f"{typed!r} is not a known language. Give an ISO 639 code, like fr or deu.")
    return code


def declared_language(tag: str) -> str:
    """The code for a tag that a file declares, or "" if it is none."""
    code = re.split("[-_]", tag.strip().lower())[0]
    if len(code) > 2:
        with suppress(SettingsError):
            return language_code(code)
    return code if len(code) == 2 else ""


def stop_list(code: str) -> list[str]:
    """A language's function words, or none if there is no list for it."""
    return STOP_LISTS.get(code, "").split()


@functools.cache
def elided_words(language: str | None) -> frozenset[str]:
    """The words that lose their vowel in this language."""
    return frozenset(_ELIDED.get(language or "", "").split())


@functools.cache
def elision(language: str | None) -> re.Pattern[str] | None:
    """Matches each apostrophe that parts two words of this language. Beginning with it makes the search quick."""
    if language not in _ELIDED:
        return None
    after_elided = [rf"(?<=\b{word}.)" for word in _ELIDED[language].split()]
    before_enclitic = [rf"(?={word}\b)" for word in _ENCLITICS.get(language, "").split()]
    return re.compile(rf"(?i)['’](?=\w)(?:{'|'.join(after_elided + before_enclitic)})")


def without_elided_word(word: str, language: str | None) -> str:
    """The word that someone means who types l'eau."""
    pattern = elision(language)
    if pattern is None:
        return word
    return max(reversed(pattern.split(word)), key=lambda piece: piece not in _ELIDED[str(language)].split())
