"""Every kind of background job."""

from enum import Enum, unique


@unique
class Job(Enum):
    """The value stands on the progress bar until the job says what it is doing."""

    GETTING_READY = "Getting ready"
    """While it runs, all others wait."""
    WARMING_UP = "Warming up"
    RETURNING_MEMORY = "Returning memory"
    LOADING_PLOT = "Loading plot"
    SKETCHING = "Sketching"
    SHARPENING = "Sharpening"

    # Files
    OPENING = "Opening the scan"
    """Scans, saved work, calibrations and details alike, so that the last request wins."""
    SHOWING_INFRARED = "Showing the infrared photograph"
    LOOKING_FOR_WORK = "Looking for autosaved work"
    RECOVERING = "Recovering the work"
    SAVING_WORK = "Saving the work"
    SAVING_LAYER = "Saving the layer"
    SAVING_FILE = "Saving"
    LOADING_FILE = "Loading"
    EXPORTING = "Exporting"

    # Mark
    PREPARING_TO_FIND = "Preparing to find damage"
    FINDING = "Finding damage"
    MEASURING_MASK = "Measuring the mask"
    FINDING_UNSURE = "Finding the next unsure place"
    ADDING_SPOT = "Adding a spot"
    SORTING = "Sorting the damage into kinds"
    MOVING_SPOT = "Moving a spot"

    # An album
    LOOKING_FOR_ALBUM = "Looking for the last album"
    APPLYING = "Going through the leaves"
    MEASURING_LEAVES = "Measuring the leaves"
    SUMMING_UP_LEAF = "Summing up the leaf"
    SHARING_LEAF = "Passing on the marks"

    # Spectra
    READING_SPECTRA = "Reading spectra"
    READING_REGIONS = "Reading regions"
    READING_PIXEL = "Reading a pixel"
    RANKING = "Ranking the reference spectra"

    # Restore
    LOADING_SETTINGS = "Loading settings"
    FINDING_COMPONENTS = "Finding the components"
    LEARNING_AHEAD = "Learning ahead"
    RESTORING = "Restoring"
    FOLLOWING_MASK = "Following the mask"
    CHECKING = "Checking on this painting"

    # Compare
    MAPPING = "Drawing the map"
    FINDING_EVIDENCE = "Finding the evidence"
    OUTLINING = "Outlining the spot"
    RETOUCHING = "Retouching"
    REVIEWING = "Looking over the result"
    COMPARING_DATES = "Comparing the dates"
    MEASURING_CLEANING = "Measuring the restoration"
    EXPORTING_DATES = "Exporting the changes"

    # The window that compares methods
    GROWING_MOLD = "Growing mold"
    SAVING_SIMULATION = "Saving the moldy scan"
    COMPARING_METHODS = "Comparing methods"
    EXPORTING_COMPARISON = "Exporting the comparison"
