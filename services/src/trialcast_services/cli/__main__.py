"""`python -m trialcast_services.cli`, for starting a command in a known interpreter."""

from trialcast_services.cli.main import main

main()
