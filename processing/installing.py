"""Our own folder of Python packages, in the QGIS profile."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..core.base import packages
from ..core.base.pip import interpreter


def data_folder() -> Path:
    """Outside the plugin's own folder, which an upgrade deletes."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "commuter_patterns"


def packages_folder() -> Path:
    return packages.folder_in(data_folder() / "packages")


def lacking() -> list[str]:
    return packages.lacking(packages_folder())


def install(wheels: str, is_cancelled: Callable[[], bool]) -> list[str]:
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": Path(wheels).absolute().as_uri()} if wheels else _proxy()
    installed = packages.install(packages_folder(), packages.REQUIREMENTS, interpreter(), is_cancelled, settings)
    packages.activate(packages_folder())
    return installed


def _proxy() -> dict[str, str]:
    """The one that QGIS is set to use. pip finds the system's by itself."""
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    if proxy.type() not in (QNetworkProxy.ProxyType.HttpProxy, QNetworkProxy.ProxyType.HttpCachingProxy):
        return {}
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return {"PIP_PROXY": f"http://{login}{proxy.hostName()}:{proxy.port()}"}
