"""Invented ClinicalTrials.gov records."""

NCT_ID = "NCT01234567"


def arm(label, kind, *drugs, description=""):
    names = [f"Drug: {drug}" for drug in drugs]
    return {"label": label, "type": kind, "interventionNames": names, "description": description}


ASPIRIN = arm("Arm A", "EXPERIMENTAL", "Aspirin")
PLACEBO = arm("Arm B", "PLACEBO_COMPARATOR", "Placebo")


def record(*arms, interventions=(), summary="We test aspirin.", kind="INTERVENTIONAL", **design):
    return {
        "protocolSection": {
            "identificationModule": {
                "nctId": NCT_ID,
                "briefTitle": "Relief of Knee Pain in Winter",
                "acronym": "KNEEL",
            },
            "descriptionModule": {"briefSummary": summary},
            "conditionsModule": {"conditions": ["Knee Osteoarthritis"]},
            "designModule": {"studyType": kind, "designInfo": design},
            "eligibilityModule": {"sex": "FEMALE", "stdAges": ["ADULT", "OLDER_ADULT"]},
            "armsInterventionsModule": {"armGroups": arms, "interventions": interventions},
            "outcomesModule": {
                "primaryOutcomes": [
                    {"measure": "Pain score", "timeFrame": "12 weeks"},
                    {
                        "measure": "Primary outcome",
                        "description": "Walking speed \\> 1 m/s. Timed.",
                    },
                ],
                "secondaryOutcomes": [{"measure": "Bleeding"}],
            },
        }
    }
