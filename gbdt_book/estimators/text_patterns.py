"""Recognising numbers and dates that are stored as text."""

import re

from gbdt_book.estimators.values import Level

PLACEHOLDERS = {"", "?", "-", "--", ".", "na", "n/a", "#n/a", "nan", "null", "none", "missing"}

# Codes are listed because any three capitals would also match "SKU 106" and "ISO 9001".
_CURRENCY_CODE = (
    "AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|GHS|HKD|HUF|IDR|ILS|INR|ISK|"
    "JPY|KES|KRW|KZT|LKR|MAD|MXN|MYR|NGN|NOK|NPR|NZD|PEN|PHP|PKR|PLN|QAR|RMB|RON|RUB|SAR|SEK|SGD|"
    "THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_CURRENCY = (
    r"([A-Z]{0,3}[$¢£¤¥֏؋৳฿៛\u20a0-\u20c0﷼＄￠￡￥￦]"
    rf"|{_CURRENCY_CODE}|(Rs|Rp|kr|zł|Kč|руб)\.?|[元円원])"
)
# Such as "12 ", "1,5", "$1,200.50", "R$ 106", "106 EUR" and "7%".
NUMBER = re.compile(
    r"(?!\d+(\.\d+)+\.(\d\d?|\d{4,})$)"  # in 1.2.3 the points are not thousands separators
    rf"[-+−(]?({_CURRENCY}\s?| )?[-−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s?({_CURRENCY}|%)?\)?"
)

_DAY = r"\d\d?(st|nd|rd|th)?"
_DAY_NUMBER = r"(0?[1-9]|[12]\d|3[01])"
_YEAR = r"(19|20)\d\d"
_MONTH = r"(0?[1-9]|1[0-2])"
_MONTH_NAME = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?( ?(z|utc|gmt|[-+]\d\d(:?\d\d)?))?"
_HOUR = r"([01]\d|2[0-3])"
CJK_TIME = re.compile(r" ?(\d\d?)[时時点시](?: ?(\d\d?)[分분](?: ?(\d\d?)[秒초])?)?")
# Also the times that are not converted, such as "21h49", "9 pm" and "下午9:49".
_ANY_TIME = (
    r"([上下]午|午[前後]|오[전후])? ?\d\d?([:.]\d\d|[时時点시]|h(\d\d|\b)| ?([ap]\.?m|uhr)\b).*"
    rf"|{_HOUR}([0-5]\d){{0,2}}(z|[-+]\d\d:?\d\d)?"
)

# Formats with a four-digit year, in which the day cannot be taken for the month.
_UNAMBIGUOUS_DAY = "|".join(
    [
        r"\d{4}-\d\d-\d\d",
        rf"{_YEAR}(?P<first_separator>[-/.])(\d\d?|{_MONTH_NAME})(?P=first_separator)\d\d?",
        r"\d{4}[年년] ?\d\d?[月월]( ?\d\d?[日일])?",
        rf"{_DAY}\.?[-/ ]?{_MONTH_NAME},?[-/ ]?\d{{4}}",
        rf"{_MONTH_NAME} {_DAY},? \d{{4}}",
        rf"({_MONTH}[-/]|{_MONTH_NAME}[-/ ]){_YEAR}",
        rf"{_YEAR}[-/ ]{_MONTH_NAME}",
    ]
)
_AMBIGUOUS_DAY = "|".join(
    [
        r"\d\d?(?P<second_separator>[-/])\d\d?(?P=second_separator)\d\d(\d\d)?",
        r"\d\d?\.\d\d?\.\d{4}",
        rf"{_DAY_NUMBER}\. ?{_MONTH}\. ?({_YEAR}|\d\d)\.?",
        r"(0[1-9]|1[0-2])\.(0[1-9]|[12]\d|3[01])\.\d\d",  # zero-padded, unlike version 3.13.10
        rf"{_DAY_NUMBER} {_MONTH} {_YEAR}",
        rf"{_YEAR}\.? ?(?<!\d){_MONTH}\.? ?(?<!\d){_DAY_NUMBER}\.?",
        rf"{_YEAR}[-/](0[1-9]|1[0-2])",  # 2011-12 can be a season
        rf"{_DAY}[-/ ]?{_MONTH_NAME}([-/ ]?\d\d)?",
        rf"{_MONTH_NAME}[-/ ]'?{_DAY}",
    ]
)
UNAMBIGUOUS_DATE = re.compile(
    rf"{_WEEKDAY}({_UNAMBIGUOUS_DAY})((T|,? +(at )?){_TIME}|T{_HOUR}|{CJK_TIME.pattern})?", re.I
)
DATE = re.compile(
    rf"({_TIME},? )?{_WEEKDAY}({_UNAMBIGUOUS_DAY}|{_AMBIGUOUS_DAY})"
    rf"(([T ,:]+((at|um|à|[-@]) )?|(?<=[日일]))({_ANY_TIME}))?",
    re.I,
)

DATE_HINT = (
    "pandas.to_datetime with format=, or parse_dates= with date_format= in read_csv; "
    "31/01/2024 has the format '%d/%m/%Y', 31.01.24 has '%d.%m.%y', and Mar-24 has '%b-%y'"
)
NUMBER_HINT = "pandas.to_numeric, or na_values=, decimal=, thousands= in read_csv"


def refuse_misread_text(
    rows: dict[Level, int], declare: str = "list it in categorical_features"
) -> None:
    """Refuse text that is mostly dates or numbers, given the number of rows of each value.

    As categories they would lose their order, and the model would be worse without a sign.
    """
    texts = {value: str(value).strip() for value in rows}
    filled = [value for value, text in texts.items() if text.lower() not in PLACEHOLDERS]
    n_rows = sum(map(rows.__getitem__, filled))
    for pattern, what, hint in (DATE, "dates", DATE_HINT), (NUMBER, "numbers", NUMBER_HINT):
        alike = [value for value in filled if pattern.fullmatch(texts[value])]
        if 2 * len(alike) > len(filled) or 2 * sum(map(rows.__getitem__, alike)) > n_rows:
            # The most useful example is the value that stopped the column from being parsed.
            strings = [value for value in rows if isinstance(value, str)]
            example = max(
                strings, key=lambda s: (not pattern.fullmatch(s.strip()), "," in s, s != s.strip())
            )
            raise ValueError(
                f"is mostly {what} but holds text, such as {example!r}. Convert it ({hint}) or, "
                f"if it really is a category, {declare}."
            )
