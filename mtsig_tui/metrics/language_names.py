"""Recognising language names and codes, and the language pair in a test set's name."""

import re

# Each language by its names, then its ISO 639 codes. The set is the one in unbabel-comet's README.
_COVERED = """
afrikaans,af,afr albanian,sq,sqi,alb,als amharic,am,amh arabic,ar,ara,arb armenian,hy,hye,arm
assamese,as,asm azerbaijani,azeri,az,aze,azj basque,eu,eus,baq belarusian,be,bel
bengali,bangla,bn,ben bosnian,bs,bos breton,br,bre bulgarian,bg,bul burmese,myanmar,my,mya,bur
catalan,ca,cat chinese,mandarin,mandarin_chinese,zh,zho,chi,cmn croatian,hr,hrv czech,cs,ces,cze
danish,da,dan dutch,nl,nld,dut english,en,eng esperanto,eo,epo estonian,et,est,ekk
filipino,tagalog,tl,fil,tgl finnish,fi,fin french,fr,fra,fre galician,gl,glg georgian,ka,kat,geo
german,de,deu,ger greek,el,ell,gre gujarati,gu,guj hausa,ha,hau hebrew,he,heb hindi,hi,hin
hungarian,hu,hun icelandic,is,isl,ice indonesian,id,ind irish,ga,gle italian,it,ita
japanese,ja,jpn javanese,jv,jav kannada,kn,kan kazakh,kk,kaz khmer,km,khm korean,ko,kor
kurdish,kurmanji,northern_kurdish,ku,kur,kmr kyrgyz,ky,kir lao,lo latin,la,lat
latvian,lv,lav,lvs lithuanian,lt,lit macedonian,mk,mkd,mac malagasy,mg,mlg,plt
malay,ms,msa,may,zsm malayalam,ml,mal marathi,mr,mar mongolian,mn,mon,khk nepali,ne,nep,npi
norwegian,norwegian_bokmål,no,nb,nor,nob oriya,odia,or,ori,ory oromo,om,orm,gaz pashto,ps,pus,pbt
persian,farsi,fa,fas,per,pes polish,pl,pol portuguese,brazilian_portuguese,pt,por
punjabi,panjabi,pa,pan romanian,ro,ron,rum russian,ru,rus sanskrit,sa,san
scottish_gaelic,gaelic,gd,gla serbian,sr,srp sindhi,sd,snd sinhala,sinhalese,si,sin
slovak,sk,slk,slo slovenian,slovene,sl,slv somali,so,som spanish,es,spa sundanese,su,sun
swahili,sw,swa,swh swedish,sv,swe tamil,ta,tam telugu,te,tel thai,th,tha turkish,tr,tur
ukrainian,uk,ukr urdu,ur,urd uyghur,uighur,ug,uig uzbek,uz,uzb,uzn vietnamese,vi,vie
welsh,cy,cym,wel western_frisian,west_frisian,frisian,fy,fry xhosa,xh,xho yiddish,yi,yid,ydd
"""
_SPELLINGS = frozenset(name.replace("_", " ") for name in re.split(r"[,\s]+", _COVERED.strip()))


def is_covered(language: str) -> bool:
    """Return whether COMET's encoder, XLM-R, was trained on the language.

    It accepts forms such as `Welsh`, `cy`, `cym_Latn`, `pt-BR` and `Chinese (Simplified)`.
    """
    name = language.strip().lower()
    if code := re.fullmatch(r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))+", name):
        return code[1] in _SPELLINGS
    if "sorani" in name:  # XLM-R's Kurdish is Kurmanji.
        return False
    return re.sub(r"^(?:simplified|traditional) |\s*\(.*\)$", "", name) in _SPELLINGS


_NAMES = {
    spelling: language.partition(",")[0].replace("_", " ").title()
    for language in _COVERED.split()
    for spelling in language.split(",")
}
_CODE = r"[a-z]{2,3}(?:_[A-Z][a-z]{3})?(?:_[A-Z]{2})?"
_PAIR = re.compile(rf"(?<![A-Za-z])(?=({_CODE})(?:-|_|2|-to-)({_CODE})(?![A-Za-z]))")
# Words in test sets' names that look like language codes.
_NO_LANGUAGES = frozenset(
    {"all", "dev", "doc", "new", "old", "ref", "set", "src", "ted", "val", "wmt"}
)


def name_of(language: str) -> str:
    """Return the name for a language code, or the code unchanged if it is unknown.

    `de` gives `German`. A script or region is kept, so `deu_Latn` gives `German (Latn)`.
    """
    code, _, variety = language.partition("_")
    if code not in _NAMES:
        return language
    return f"{_NAMES[code]} ({variety})" if variety else _NAMES[code]


def pair_in(test_set: str) -> tuple[str, str]:
    """Return the source and target codes in a name such as `en-de` or `flores.eng_Latn-ayr_Latn`.

    Both are "" unless the name has exactly one language pair.
    """
    pairs = [pair for pair in _PAIR.findall(test_set) if _are_languages(*pair)]
    return pairs[0] if len(pairs) == 1 else ("", "")


def _are_languages(*given: str) -> bool:
    """Return whether two codes look like a language pair.

    Most languages are not in the table, so one known code is enough, as is a script on both codes.
    """
    codes = [each.partition("_")[0] for each in given]
    if codes[0] == codes[1] or not _NO_LANGUAGES.isdisjoint(codes):
        return False
    has_scripts = all(re.search("_[A-Z][a-z]{3}", each) for each in given)
    return has_scripts or any(code in _NAMES for code in codes)
