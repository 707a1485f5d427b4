"""What a report says, and what is asked of it."""

SAME = [
    ("Diarrhoea", "diarrhea"),
    ("Anemia", "anaemia"),
    ("Oesophagitis", "esophagitis"),
    ("Deaths", "mortality"),
    ("Pruritus", "itching"),
    ("Haemorrhage", "bleeding"),
    ("Myocardial infarction", "heart attacks"),
    ("Shortness of breath", "dyspnoea"),
    ("HbA1c", "glycated haemoglobin"),
]
APART = [
    ("Thrombocytopenia", "thrombocytosis"),
    ("Leukocytosis", "leukopenia"),
    ("Neutropenia", "neutrophilia"),
    ("Hypokalaemia", "hyperkalemia"),
    ("Hyperthyroidism", "hypothyroidism"),
    ("Bradycardia", "tachycardia"),
    ("Osteoporosis", "osteopenia"),
    ("Gastroparesis", "gastroenteritis"),
    ("Severe nocturnal symptomatic hypoglycaemia", "severe nocturnal symptomatic hyperglycaemia"),
    ("The incidence of hyponatraemia", "incidence of hyponatruria"),
    ("Mean ambulatory systolic blood pressure", "mean ambulatory diastolic blood pressure"),
]


def _replacing(plain, typeset):
    return lambda text: text.replace(plain, typeset)


# What Word, a PDF, a web page, a wrapped cell, an export or an Asian keyboard does to words.
TYPOGRAPHY = {
    "wide letters": lambda text: "".join(chr(ord(c) + 0xFEE0) if c > " " else c for c in text),
    "soft hyphens": lambda text: "\u00ad".join(text),
    "a closing stop": lambda text: f"{text}.",
    "padding": lambda text: f"\ufeff {text}\t\u200e",
    "double spaces": _replacing(" ", "  "),
    "line breaks": _replacing(" ", "\r\n"),
    "no-break spaces": _replacing(" ", "\u00a0"),
    "underscores": _replacing(" ", "_"),
    "trade marks": _replacing(" ", "\u2122 "),
    "ligatures": _replacing("fl", "\ufb02"),
    "dashes": _replacing("-", "\u2013"),
    "no-break hyphens": _replacing("-", "\u2011"),
    "curly quotes": _replacing("'", "\u2019"),
}
