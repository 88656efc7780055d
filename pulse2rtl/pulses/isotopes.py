"""Class labels that name an isotope."""

import re
import unicodedata
from dataclasses import dataclass

_PERIODIC_TABLE = """
    H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr
    Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu
    Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr
    Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og
"""
_PROTONS = {symbol: z for z, symbol in enumerate(_PERIODIC_TABLE.split(), start=1)}
_SPELLINGS = (
    re.compile(r"(?P<mass>[0-9]{1,3})[-_ ]?(?P<symbol>[A-Za-z]{1,2})"),
    re.compile(r"(?P<symbol>[A-Za-z]{1,2})[-_ ]?(?P<mass>[0-9]{1,3})"),
)


@dataclass(frozen=True)
class Isotope:
    """A nucleus of `z` protons and `n` neutrons."""

    z: int
    n: int

    @property
    def mass_number(self) -> int:
        return self.z + self.n


def isotope(label: object) -> Isotope | None:
    """The isotope that a label such as 36Ar, Ar36 or Ar-36 names, or None for any other label."""
    text = unicodedata.normalize("NFKC", str(label)).strip()  # Superscript digits become plain ones.
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    symbol, mass = match["symbol"], int(match["mass"])
    # A lone small letter is a particle or a run ("n14", "p30"), not nitrogen or phosphorus.
    z = _PROTONS.get(symbol.capitalize() if len(symbol) == 2 else symbol)
    # Beyond these generous drip lines the label is something else, such as "C1" for class 1.
    if z is None or not 1.5 * z - 1 <= mass <= 3 * z + 7:
        return None
    return Isotope(z, mass - z)
