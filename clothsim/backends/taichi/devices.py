"""Which devices Taichi can use, found by asking their drivers.

Taichi itself can only tell by starting on a device, which would end a running simulation and
which aborts the process on some drivers.
"""

import ctypes
import platform
import sys

from clothsim.backends.hardware import cuda_driver, processor_name
from clothsim.backends.protocol import Availability

_VULKAN_SOFTWARE = 4  # VK_PHYSICAL_DEVICE_TYPE_CPU


def probe(device: str) -> Availability:
    if device == "cpu":
        return Availability("taichi", device, True, description=processor_name())
    if device == "metal":
        if sys.platform != "darwin":
            return Availability("taichi", device, False, "Metal exists only on macOS")
        return Availability(
            "taichi", device, True, description=platform.machine(), accelerated=True
        )
    return _probe_cuda() if device == "cuda" else _probe_vulkan()


def _probe_cuda() -> Availability:
    name, handle = ctypes.create_string_buffer(256), ctypes.c_int()
    try:
        driver = cuda_driver()
    except OSError:
        return Availability("taichi", "cuda", False, "no NVIDIA driver is installed")
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(handle), 0):
        return Availability("taichi", "cuda", False, "the NVIDIA driver found no GPU")
    driver.cuDeviceGetName(name, len(name), handle)
    return Availability("taichi", "cuda", True, description=name.value.decode(), accelerated=True)


def _probe_vulkan() -> Availability:
    try:
        loader = ctypes.CDLL("vulkan-1.dll" if sys.platform == "win32" else "libvulkan.so.1")
    except OSError:
        return Availability(
            "taichi", "vulkan", False, "the Vulkan loader (libvulkan) is not installed"
        )
    request = (ctypes.c_uint32 * 16)(1)  # An empty VkInstanceCreateInfo.
    instance, count, handles = ctypes.c_void_p(), ctypes.c_uint32(16), (ctypes.c_void_p * 16)()
    found = []
    if loader.vkCreateInstance(request, None, ctypes.byref(instance)) == 0:
        if loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles) >= 0:
            for handle in handles[: count.value]:
                properties = ctypes.create_string_buffer(2048)  # VkPhysicalDeviceProperties
                loader.vkGetPhysicalDeviceProperties(ctypes.c_void_p(handle), properties)
                kind = int.from_bytes(properties.raw[16:20], sys.byteorder)
                name = properties.raw[20:276].partition(b"\0")[0].decode(errors="replace")
                found.append((kind != _VULKAN_SOFTWARE, name))
        loader.vkDestroyInstance(instance, None)
    if not found:
        return Availability("taichi", "vulkan", False, "no Vulkan driver is installed")
    accelerated, name = max(found)
    return Availability("taichi", "vulkan", True, description=name, accelerated=accelerated)
